"""What Unreal Engine's crash data means. The engine reads it; `findings` explain it."""

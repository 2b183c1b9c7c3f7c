"""What each of the engine's threads is for."""

from functools import lru_cache

from dumpcore.report import Report

# How a thread's name starts.
_ROLES = {
    "game": ("GameThread",),
    "render": ("RenderThread",),
    "rhi": ("RHIThread", "RHISubmissionThread", "RHIInterruptThread"),
    "audio": ("Audio", "FAudio"),
    "loading": ("FAsyncLoadingThread", "AsyncLoadingThread", "SlateLoadingThread", "FAssetData"),
    "io": ("IoDispatcher", "IoService", "IOThreadPool", "DDC IO", "FAsyncWriter", "OutputDeviceRedirector"),
    "worker": (
        "Foreground Worker",
        "Background Worker",
        "Reserve Worker",
        "TaskGraphThread",
        "PoolThread",
        "BackgroundThreadPool",
        "LargeThreadPool",
        "UnknownThreadPool",
        "ThreadPool",
    ),
    "shader_compiler": ("ShaderCompilingThread",),
    "network": ("Http", "OnlineAsyncTask", "Libwebsockets", "Udp", "FUdp", "FTcp", "FMessageBus"),
    "watchdog": ("FHeartBeatThread", "RTHeartBeat", "StallDetectorThread", "FGameThreadHitchHeartBeat"),
}


def assign_roles(report: Report) -> None:
    has_game_thread = False
    for thread in report.threads:
        if thread.name and (role := _role(thread.name)):
            thread.role = role
            has_game_thread |= role == "game"
    # The game runs on the thread that the process started with, which Windows lists first.
    if not has_game_thread and report.threads and report.unreal and report.unreal.has_dump:
        report.threads[0].role = report.threads[0].role or "game"


@lru_cache(maxsize=1024)
def _role(name: str) -> str | None:
    return next((role for role, starts in _ROLES.items() if name.startswith(starts)), None)

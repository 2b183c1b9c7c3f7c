"""What each of the engine's threads is for."""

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
_STARTS = tuple(start for starts in _ROLES.values() for start in starts)


def assign_roles(report: Report) -> None:
    has_game_thread = False
    for thread in report.threads:
        if (name := thread.name) and name.startswith(_STARTS):
            thread.role = next(role for role, starts in _ROLES.items() if name.startswith(starts))
            has_game_thread |= thread.role == "game"
    # The game runs on the thread that the process started with, which Windows lists first.
    if not has_game_thread and report.threads and report.unreal and report.unreal.has_dump:
        report.threads[0].role = report.threads[0].role or "game"

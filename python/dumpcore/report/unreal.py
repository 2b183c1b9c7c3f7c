"""What Unreal Engine says of a crash."""

from typing import Literal

from dumpcore.report.base import Model


class Unreal(Model):
    """`expression`, `file`, `line` and `description` are the parts of `error_message`. Memory is in bytes.

    `project_frame` is the index of the first frame that is known to be the project's, not the engine's.
    The last four fields are null unless personal data was asked for.
    """

    crash_type: str | None = None
    engine_version: str | None = None
    changelist: int | None = None
    build_configuration: str | None = None
    game_name: str | None = None
    error_message: str | None = None
    project_frame: int | None = None
    expression: str | None = None
    line: int | None = None
    file: str | None = None
    gpu: str | None = None
    gpu_driver: str | None = None
    gpu_error: str | None = None
    rhi: str | None = None
    description: str | None = None
    message_source: Literal["crash_context", "stack", "log"] | None = None
    map: str | None = None
    engine_mode: str | None = None
    build_version: str | None = None
    seconds_since_start: int | None = None
    cpu: str | None = None
    total_memory: int | None = None
    available_memory: int | None = None
    used_memory: int | None = None
    failed_allocation: int | None = None
    crash_guid: str | None = None
    command_line: str | None = None
    has_context: bool = True
    has_dump: bool = True
    user_name: str | None = None
    machine_id: str | None = None
    login_id: str | None = None
    account_id: str | None = None

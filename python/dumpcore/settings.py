"""The settings that come from the environment."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from dumpcore.cdb import settings as cdb_settings
from dumpcore.errors import RequestError

PREFIX = "DUMP_MCP_"


def _split(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, names.split(",")))) if isinstance(names, str) else names


Allowlist = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
LogLevel = Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(str.upper)]


class Settings(BaseSettings):
    """Each field is read from `DUMP_MCP_` and its name in capitals. An empty variable counts as unset."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    log_level: LogLevel = "WARNING"
    build_timeout_seconds: PositiveInt = 1200
    test_timeout_seconds: PositiveInt = 1800
    max_output_chars: PositiveInt = 200_000
    build_allowlist: Allowlist = ("msbuild", "dotnet", "cmake", "ninja", "UnrealBuildTool", "RunUAT")
    test_allowlist: Allowlist = ("ctest", "dotnet", "pytest", "UnrealEditor-Cmd", "RunUAT")
    remote_allowlist: Allowlist = ()

    @property
    def analyze_timeout_seconds(self) -> int:
        return cdb_settings.timeout_seconds()


def load_settings() -> Settings:
    """Read the environment, or raise an error that names each variable that is wrong."""
    # Analysis reads these two itself, without pydantic-settings; a server must not start on bad ones.
    cdb_settings.configured_path()
    cdb_settings.timeout_seconds()
    try:
        return Settings()
    except ValidationError as error:
        problems = [f"{PREFIX}{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()]
        raise RequestError("invalid_setting", "; ".join(problems)) from error

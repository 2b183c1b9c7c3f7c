"""The settings that come from the environment."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from dumpcore.errors import RequestError

PREFIX = "DUMP_MCP_"


def _split(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, names.split(",")))) if isinstance(names, str) else names


Allowlist = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
LogLevel = Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(str.upper)]


class Settings(BaseSettings):
    """Each field is read from `DUMP_MCP_` and its name in capitals. An empty variable counts as unset."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    cdb_path: Path | None = None
    log_level: LogLevel = "WARNING"
    analyze_timeout_seconds: PositiveInt = 180
    build_timeout_seconds: PositiveInt = 1200
    test_timeout_seconds: PositiveInt = 1800
    max_output_chars: PositiveInt = 200_000
    build_allowlist: Allowlist = ("msbuild", "dotnet", "cmake", "ninja", "UnrealBuildTool", "RunUAT")
    test_allowlist: Allowlist = ("ctest", "dotnet", "pytest", "UnrealEditor-Cmd", "RunUAT")

    @field_validator("cdb_path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        if path is not None and not path.is_absolute():
            raise ValueError("must be an absolute path")
        return path


def load_settings() -> Settings:
    """Read the environment, or raise an error that names each variable that is wrong."""
    try:
        return Settings()
    except ValidationError as error:
        problems = [f"{PREFIX}{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()]
        raise RequestError("invalid_setting", "; ".join(problems)) from error

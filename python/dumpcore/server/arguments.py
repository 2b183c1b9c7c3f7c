"""The arguments that several tools share, each described once."""

from typing import Annotated

from pydantic import Field

DumpId = Annotated[str, Field(description="From analyze_dump, register_dump or triage.")]
ThreadId = Annotated[int | None, Field(description="Thread index or OS id. Default: the crashing thread.")]
FrameIndex = Annotated[int, Field(ge=0, description="Index in the stack; 0 is the top.")]
Offset = Annotated[int, Field(ge=0, description="The last answer's next_offset.")]
Limit = Annotated[int | None, Field(gt=0, description="Most items. Default: what fits.")]
SourceRoot = Annotated[str | None, Field(description="Absolute folder of the project's sources.")]
SymbolRoot = Annotated[
    str | None, Field(description='Absolute build folder or symbol store, URL, srv* path, or "microsoft".')
]
RootDumpId = Annotated[str | None, Field(description="Use this dump's source_root.")]
UserConfirmed = Annotated[bool, Field(description="True only once the user has agreed to this.")]

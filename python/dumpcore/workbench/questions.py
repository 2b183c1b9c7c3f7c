"""The questions that a server puts to the user in the middle of a call."""

import asyncio
import itertools
from typing import Any

from mcp.types import ElicitRequestParams, ElicitResult


class Questions:
    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._open: dict[int, tuple[ElicitRequestParams, asyncio.Future[ElicitResult]]] = {}

    async def ask(self, context: object, params: ElicitRequestParams) -> ElicitResult:
        question_id = next(self._ids)
        answer: asyncio.Future[ElicitResult] = asyncio.Future()
        self._open[question_id] = params, answer
        try:
            return await answer
        finally:
            self._open.pop(question_id, None)

    def open(self) -> list[dict[str, Any]]:
        return [
            {"id": question_id, **params.model_dump(mode="json", by_alias=True)}
            for question_id, (params, _) in self._open.items()
        ]

    def answer(self, question_id: int, result: ElicitResult) -> None:
        if (question := self._open.pop(question_id, None)) and not question[1].done():
            question[1].set_result(result)

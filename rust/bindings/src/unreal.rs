//! Text from a crash: the engine's messages, and paths that name a user.

use std::borrow::Cow;

use dumpcore_engine::privacy;
use dumpcore_engine::unreal::Failure;
use pyo3::prelude::*;

type Parts = (Option<String>, Option<String>, Option<u32>, Option<String>);

#[pyfunction]
pub fn parse_failure(message: &str) -> Option<Parts> {
    Failure::parse(message).map(|it| (it.expression, it.file, it.line, it.description))
}

#[pyfunction]
pub fn hide_home(text: &str) -> Cow<'_, str> {
    privacy::hide_home(text)
}

//! Variables, expressions and operands: what a debugger shows of a frame, from the PDB and the dump.

mod code;
mod containers;
mod expression;
mod frame;
mod homes;
mod inspector;
mod locals;
mod lookup;
mod members;
mod operators;
mod primitives;
mod program;
mod registers;
mod render;
mod spelling;
mod trace;
mod types;
mod value;

pub use inspector::{FramePlace, Inspector};

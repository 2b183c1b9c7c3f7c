//! The postfix programs of FrameData, and of Breakpad's `STACK WIN` and `STACK CFI` records.

use crate::registers::{Arch, Registers};
use crate::symbols::{CfiRule, FrameData};

/// Variables are numbered after the registers.
const RETURN_ADDRESS: u8 = 32;
const CFA: u8 = 33;
const SEARCH: u8 = 34;
/// Takes what is assigned to names that nothing reads, and is never known.
const IGNORED: u8 = 35;
const T0: u8 = 36;
const VARIABLES: usize = T0 as usize + 10;
/// CodeView's number for EAX. Newer linkers write `$20` for `$ebx`.
const CODEVIEW_EAX: u8 = 17;
const DEEPEST: usize = 16;
const LONGEST: usize = 512;

#[derive(Clone, Copy, Debug)]
enum Op {
    Number(u64),
    Variable(u8),
    /// Adds the top of the stack, times 1 or -1.
    Add(u64),
    Binary(fn(u64, u64) -> Option<u64>),
    Load,
    Assign,
    /// `target = source + offset`, or the word there: nearly every assignment, as one step.
    Move {
        target: u8,
        source: u8,
        offset: u64,
        loads: bool,
    },
}

#[derive(Debug)]
pub(super) struct Program {
    ops: Vec<Op>,
    /// Whether an expression sees the registers that earlier ones assigned. In CFI it sees the callee's.
    is_sequential: bool,
}

/// The variables after a run.
pub(super) struct Outcome {
    values: [u64; VARIABLES],
    /// A bit for each variable whose value is known.
    known: u64,
    /// A bit for each variable that the program assigned.
    assigned: u64,
}

impl Program {
    pub fn frame_data(text: &str, frame: &FrameData) -> Option<Self> {
        // Some linkers leave out the space after an assignment.
        let text = text.replace('=', " = ");
        let ops = text.split_whitespace().map(|word| match word {
            ".cbLocals" => Op::Number(frame.locals_size.into()),
            ".cbSavedRegs" => Op::Number(frame.saved_registers_size.into()),
            ".cbParams" => Op::Number(frame.parameter_size.into()),
            // The stack pointer that a program is given already lies above them.
            ".cbCalleeParams" => Op::Number(0),
            _ => op(Arch::X86, word),
        });
        Self::new(ops, true)
    }

    pub fn cfi(arch: Arch, rules: &[CfiRule]) -> Option<Self> {
        let is_cfa = |rule: &&CfiRule| rule.0 == ".cfa";
        let cfa = rules.iter().find(is_cfa)?;
        let sp = (arch.register_names()[arch.sp()].to_owned(), ".cfa".to_owned());
        let ordered = [cfa, &sp].into_iter().chain(rules.iter().filter(|rule| !is_cfa(rule)));
        let words = ordered.flat_map(|(name, value)| {
            [name.as_str()].into_iter().chain(value.split_whitespace()).chain(["="])
        });
        Self::new(words.map(|word| op(arch, word)), false)
    }

    fn new(ops: impl Iterator<Item = Op>, is_sequential: bool) -> Option<Self> {
        let ops: Vec<_> = ops.take(LONGEST + 1).collect();
        let ops = (ops.len() <= LONGEST).then_some(ops)?;
        let statements = ops.split_inclusive(|op| matches!(op, Op::Assign));
        let ops = statements.flat_map(|ops| as_move(ops).map_or_else(|| ops.to_vec(), |op| vec![op]));
        Some(Self { ops: ops.collect(), is_sequential })
    }

    /// `search` is where the return address is taken to lie. What depends on an unknown value is unknown.
    pub fn run(
        &self,
        callee: &Registers,
        search: Option<u64>,
        load: impl Fn(u64) -> Option<u64>,
    ) -> Option<Outcome> {
        let mask = u64::MAX >> (64 - 8 * callee.arch().word());
        let mut outcome = Outcome { values: [0; VARIABLES], known: 0, assigned: 0 };
        outcome.set(SEARCH, search);
        let read = |outcome: &Outcome, name: u8| {
            let is_callee_s = name < RETURN_ADDRESS && !(self.is_sequential && outcome.assigns(name.into()));
            if is_callee_s { callee.get(name.into()) } else { outcome.register(name.into()) }
        };
        let (mut stack, mut len) = ([(IGNORED, None); DEEPEST], 0_usize);
        for &op in &self.ops {
            let mut pop = || {
                len = len.checked_sub(1)?;
                Some(stack[len])
            };
            let result = match op {
                Op::Number(number) => (IGNORED, Some(number & mask)),
                Op::Variable(name) => (name, read(&outcome, name)),
                Op::Add(sign) => {
                    let (right, left) = (pop()?.1, pop()?.1);
                    let sum = |(left, right): (u64, u64)| left.wrapping_add(right.wrapping_mul(sign)) & mask;
                    (IGNORED, left.zip(right).map(sum))
                }
                Op::Load => (IGNORED, pop()?.1.and_then(&load)),
                Op::Binary(operate) => {
                    let (right, left) = (pop()?.1, pop()?.1);
                    (IGNORED, left.zip(right).and_then(|(left, right)| Some(operate(left, right)? & mask)))
                }
                Op::Assign => {
                    let (value, name) = (pop()?.1, pop()?.0);
                    outcome.set(name, value);
                    continue;
                }
                Op::Move { target, source, offset, loads } => {
                    let value = read(&outcome, source).map(|value| value.wrapping_add(offset) & mask);
                    outcome.set(target, if loads { value.and_then(&load) } else { value });
                    continue;
                }
            };
            *stack.get_mut(len)? = result;
            len += 1;
        }
        (len == 0).then_some(outcome)
    }
}

impl Outcome {
    fn set(&mut self, name: u8, value: Option<u64>) {
        if name != IGNORED {
            self.values[usize::from(name)] = value.unwrap_or(0);
            self.known = self.known & !(1 << name) | u64::from(value.is_some()) << name;
            self.assigned |= 1 << name;
        }
    }

    pub fn return_address(&self) -> Option<u64> {
        self.register(RETURN_ADDRESS.into())
    }

    /// `$T0`, which an x86 function's variables are addressed from.
    pub fn virtual_frame(&self) -> Option<u64> {
        self.register(T0.into())
    }

    pub fn assigns(&self, register: usize) -> bool {
        self.assigned >> register & 1 != 0
    }

    pub fn register(&self, number: usize) -> Option<u64> {
        (self.known >> number & 1 != 0).then_some(self.values[number])
    }

    /// The caller's registers that the program gave, by number.
    pub fn registers(&self) -> impl Iterator<Item = (usize, Option<u64>)> {
        let count = (u32::BITS - (self.assigned as u32).leading_zeros()) as usize;
        (0..count).filter(|&number| self.assigns(number)).map(|number| (number, self.register(number)))
    }
}

fn as_move(statement: &[Op]) -> Option<Op> {
    let &[Op::Variable(target), Op::Variable(source), ref rest @ .., Op::Assign] = statement else {
        return None;
    };
    let (offset, rest) = match *rest {
        [Op::Number(number), Op::Add(sign), ref rest @ ..] => (number.wrapping_mul(sign), rest),
        _ => (0, rest),
    };
    matches!(rest, [] | [Op::Load]).then_some(Op::Move { target, source, offset, loads: !rest.is_empty() })
}

fn op(arch: Arch, word: &str) -> Op {
    match word {
        "+" => Op::Add(1),
        "-" => Op::Add(u64::MAX),
        "*" => Op::Binary(|left, right| Some(left.wrapping_mul(right))),
        "/" => Op::Binary(u64::checked_div),
        "%" => Op::Binary(u64::checked_rem),
        "@" => Op::Binary(|value, alignment| Some(value - value.checked_rem(alignment)?)),
        "^" => Op::Load,
        "=" => Op::Assign,
        ".ra" => Op::Variable(RETURN_ADDRESS),
        ".cfa" => Op::Variable(CFA),
        ".raSearch" | ".raSearchStart" => Op::Variable(SEARCH),
        _ => match word.parse::<i64>() {
            Ok(number) => Op::Number(number as u64),
            Err(_) => Op::Variable(variable(arch, word.trim_start_matches('$')).unwrap_or(IGNORED)),
        },
    }
}

fn variable(arch: Arch, name: &str) -> Option<u8> {
    let numbered = |prefix| name.strip_prefix(prefix)?.parse::<u8>().ok();
    match arch.register_names().iter().position(|&known| known == name) {
        Some(number) => Some(number as u8),
        None if name == arch.instruction_pointer_name() => Some(RETURN_ADDRESS),
        None if arch == Arch::Arm64 => numbered("x").filter(|&number| number < 31),
        None if name.starts_with('T') => {
            numbered("T").filter(|&number| number < 10).map(|number| T0 + number)
        }
        None => numbered("")?.checked_sub(CODEVIEW_EAX).filter(|&number| number < 8),
    }
}

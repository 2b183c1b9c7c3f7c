//! What the PDB calls a register, a stack slot, a global or a call's result at one instruction.

use iced_x86::FlowControl;

use super::term::Term;
use super::tracer::{Holder, Tracer};

use crate::symbols::pdb::data::Home;
use crate::symbols::pdb::procedure::Procedure;
use crate::values::locals::{Local, Spot, locals};
use crate::values::registers::Register;
use crate::values::types::{Shape, Type};

impl<'a> Tracer<'_, 'a> {
    /// Every place of every variable at an instruction, the innermost call's and block's first.
    fn spots(
        &self,
        index: usize,
        mut each: impl FnMut(&Local, u64, Spot, Term<'a>) -> Option<Term<'a>>,
    ) -> Option<Term<'a>> {
        let (frame, ip) = (self.frame, self.instruction(index).ip());
        let code = frame.code.as_ref()?;
        let place = code.pdb.sections().ok()?.place(code.module.rva(ip)).ok()??;
        let procedure = Procedure::find(code.procedure.module, place).ok()??;
        let mut found = Vec::new();
        for (level, locals) in locals(&procedure, frame.program.arch).iter().enumerate().rev() {
            for local in locals.iter().filter(|it| !it.name.is_empty() && !it.name.starts_with('$')) {
                let term = Term::new(
                    local.name.clone(),
                    Type::new(frame.program, code.pdb, local.type_index),
                    Some((level, ip)),
                );
                found.extend(
                    local
                        .spots
                        .iter()
                        .filter_map(|&(part, spot)| each(local, part.unwrap_or(0), spot, term.clone())),
                );
            }
        }
        // Library code that is inlined has names such as `_Ptr` and `__p`, which say less than the caller's.
        found.into_iter().min_by_key(|term| {
            term.text.starts_with('_') || term.text.contains("._") || term.text.contains(">_")
        })
    }

    /// The variable, or the part of one, that lives in `holder`.
    pub fn named(&self, holder: Holder, index: usize) -> Option<Term<'a>> {
        let (word, current) = (self.frame.program.word(), self.listing.current);
        let scalar = |variable: Term<'a>| Some(variable.load(word)?.term);
        match holder {
            Holder::Slot(slot) => {
                // Clang's live ranges start after the prolog, which may have loaded an argument already.
                let is_kept = || index < current && (index..current).all(|it| !self.changes(holder, it));
                scalar(
                    self.variable_at(slot, index)
                        .or_else(|| is_kept().then(|| self.variable_at(slot, current))?)?,
                )
            }
            Holder::Register(wanted) => self.spots(index, |_, part, spot, term| match spot {
                Spot::Register(Register::General { number, skip: 0, .. }) if number == wanted => {
                    scalar(term.address().plus(part as i64, false))
                }
                // An object that is passed by its address.
                Spot::Relative { base, offset: 0, .. }
                    if part == 0 && !self.frame.is_frame_register(wanted) =>
                {
                    let base = Register::decode(self.frame.program.arch, base);
                    matches!(base, Some(Register::General { number, .. }) if number == wanted)
                        .then(|| term.address())
                }
                _ => None,
            }),
        }
    }

    /// The address `slot`, as an offset into the variable that lies there.
    pub fn variable_at(&self, slot: u64, index: usize) -> Option<Term<'a>> {
        let (frame, code) = (self.frame, self.frame.code.as_ref()?);
        self.spots(index, |local, part, spot, term| {
            let start = match spot {
                Spot::Frame(offset) => frame.relative(code, frame.frame_base(code, local)?, offset, false)?,
                Spot::Relative { base, offset, .. } => match Register::decode(frame.program.arch, base) {
                    Some(Register::General { number, .. }) if number == frame.program.arch.sp() => {
                        self.stack_pointer(index)?.wrapping_add_signed(offset.into())
                    }
                    _ => frame.relative(code, base, offset, false)?,
                },
                _ => return None,
            };
            let is_split = local.spots.iter().any(|(part, _)| part.is_some());
            let past =
                slot.checked_sub(start).filter(|&past| past < if is_split { 1 } else { term.ty.size() })?;
            Some(term.address().plus((part + past) as i64, false))
        })
    }

    /// The address, as an offset into the global or static that lies there.
    pub fn global_at(&self, address: u64, index: usize) -> Option<Term<'a>> {
        let program = self.frame.program;
        if let Some((name, ty, past)) = program.variable_at(address) {
            return Some(Term::new(name, ty, None).address().plus(past.into(), false));
        }
        let code = self.frame.code.as_ref()?;
        self.spots(index, |_, _, spot, term| {
            let Spot::Outside(Home::Static(start)) = spot else { return None };
            let past = address.checked_sub(code.module.address_of(code.pdb, start)?)?;
            (past < term.ty.size()).then(|| term.address().plus(past as i64, false))
        })
    }

    /// The name and the type of the function that a direct call enters.
    pub fn callee(&self, index: usize) -> Option<(String, Type<'a>)> {
        let instruction =
            Some(self.instruction(index)).filter(|it| it.flow_control() == FlowControl::Call)?;
        let program = self.frame.program;
        let (module, pdb) = program.pdb_at(instruction.near_branch_target())?;
        let called = module.rva(instruction.near_branch_target());
        let called = pdb.thunk_target(called).ok()?.unwrap_or(called);
        let procedure = pdb.procedure(called).ok()?.filter(|it| it.past == 0)?;
        let head = procedure.head()?;
        // Folded functions share their code, so the name and the type could be another's.
        let is_alone = pdb.locate(called).ok()??.aliases.is_empty();
        is_alone.then(|| (head.name, Type::new(program, pdb, head.signature)))
    }

    /// What a direct call returns.
    pub fn result(&self, index: usize) -> Option<Term<'a>> {
        let (name, signature) = self.callee(index)?;
        let Shape::Function { returns } = signature.shape() else { return None };
        if let Some(object) = self.accessed(&name, index) {
            return Some(Term { ty: returns, ..object });
        }
        let arguments = if signature.parameters()?.is_empty() { "" } else { "..." };
        let term = Term::new(format!("{name}({arguments})"), returns, None);
        matches!(returns.shape(), Shape::Pointer { .. } | Shape::Number { .. } | Shape::Enum { .. })
            .then_some(term)
    }

    /// A debug build calls a smart pointer's `operator->` or `get`, which returns what the pointer holds.
    fn accessed(&self, function: &str, index: usize) -> Option<Term<'a>> {
        let is_called = |name: &&str| function.ends_with(name) || function.contains(&format!("{name}<"));
        ["::operator->", "::get", "::Get"].into_iter().find(is_called)?;
        let this = self.held(Holder::Register(1), index)?;
        let pointer = this.load(self.frame.program.word())?;
        pointer.is_smart_pointer.then_some(pointer.term)
    }
}

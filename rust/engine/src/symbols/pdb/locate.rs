//! From an address to its function, its inlined calls and their lines.

use std::sync::Arc;

use super::globals::{MOST_ALIASES, Public};
use super::lines::Line;
use super::module::Module;
use super::procedure::Procedure;
use super::sections::Place;
use super::types::function_name;
use super::{Pdb, damaged, unless_damaged};
use crate::Result;
use crate::address::Rva;
use crate::symbols::names::{declared_parameter_size, same_function, undecorate};
use crate::symbols::{Call, Function, Location, UNNAMED_INLINE};

/// The mark of an id that link-time code generation took from another module.
const IMPORTED: u32 = 0x8000_0000;
/// What MSVC puts in the name of a block that an exception runs.
const FUNCLETS: [&str; 4] = ["'::catch$", "'::dtor$", "'::fin$", "'::filt$"];

impl Pdb {
    pub fn locate(&self, rva: Rva) -> Result<Option<Location>> {
        let Some(place) = self.sections()?.place(rva)? else { return Ok(None) };
        if let Some(location) = self.locate_place(place, rva)? {
            return Ok(Some(location));
        }
        let Some(thunk) = self.globals()?.thunk(place)? else { return Ok(None) };
        let Some(target) = self.sections()?.place_of_original(thunk.target_rva) else { return Ok(None) };
        let target = self.locate_place(target, rva)?.and_then(|mut location| location.calls.pop());
        Ok(target.map(|target| Location {
            calls: vec![Call {
                function: format!("ILT({})", target.function).into(),
                file: None,
                line: None,
            }],
            entry: Rva(rva.0.saturating_sub(thunk.past)),
            aliases: Vec::new(),
        }))
    }

    /// Where an incremental link's thunk at `rva` jumps to.
    pub fn thunk_target(&self, rva: Rva) -> Result<Option<Rva>> {
        let Some(place) = self.sections()?.place(rva)? else { return Ok(None) };
        let Some(thunk) = self.globals()?.thunk(place)? else { return Ok(None) };
        self.sections()?.final_rva(thunk.target_rva)
    }

    pub fn function(&self, rva: Rva) -> Result<Option<Function>> {
        let Some(procedure) = self.procedure(rva)? else { return Ok(None) };
        let sections = self.sections()?;
        let Some(entry) = sections.rva(procedure.entry())? else { return Ok(None) };
        let head = procedure.head();
        Ok(Some(Function {
            entry,
            is_funclet: head.as_ref().is_some_and(|head| FUNCLETS.iter().any(|it| head.name.contains(it))),
            block: sections.block(rva, procedure.past, procedure.block.len)?,
            body: head.map(|head| head.body).filter(|body| body.end != 0),
            layout: procedure.layout(),
        }))
    }

    pub fn procedure(&self, rva: Rva) -> Result<Option<Procedure<'_>>> {
        let Some(place) = self.sections()?.place(rva)? else { return Ok(None) };
        let Some(contribution) = self.dbi.contribution(place)? else { return Ok(None) };
        Procedure::find(self.module(contribution.module)?, place)
    }

    pub fn parameter_size(&self, rva: Rva) -> Result<Option<u32>> {
        if let Some(frame) = self.frame_data(rva)? {
            return Ok(Some(frame.parameter_size));
        }
        let place = match self.procedure(rva)? {
            Some(procedure) => Some(procedure.entry()),
            None => self.sections()?.place(rva)?,
        };
        let Some(place) = place else { return Ok(None) };
        Ok(self.publics(place)?.iter().find_map(|public| declared_parameter_size(&public.name)))
    }

    /// The public symbols that `place` can belong to: no other contribution or function starts between.
    pub fn publics(&self, place: Place) -> Result<Vec<Public>> {
        let mut publics = self.globals()?.publics_up_to(place)?;
        if self.dbi.has_contributions() {
            let Some(contribution) = self.dbi.contribution(place)? else { return Ok(Vec::new()) };
            let module = unless_damaged(self.module(contribution.module))?;
            let block = module.and_then(|module| module.blocks_up_to(place).first());
            publics.retain(|public| {
                let is_its = |start, len| public.start == start && place.within(start, len).is_some();
                public.start >= contribution.start
                    && block.is_none_or(|block| block.start < public.start || is_its(block.start, block.len))
            });
        }
        Ok(publics)
    }

    fn locate_place(&self, place: Place, rva: Rva) -> Result<Option<Location>> {
        let contribution = self.dbi.contribution(place)?;
        let module = contribution.map(|it| unless_damaged(self.module(it.module))).transpose()?.flatten();
        if let Some(module) = module
            && let Some(procedure) = Procedure::find(module, place)?
            && let Some(location) = unless_damaged(self.locate_in(&procedure, rva))?
        {
            return Ok(Some(location));
        }
        if self.sections()?.is_code(rva) != Some(true) {
            return Ok(None);
        }
        let publics = self.publics(place)?;
        let Some(first) = publics.first() else { return Ok(None) };
        let Some(entry) = self.sections()?.rva(first.start)? else { return Ok(None) };
        let function = undecorate(&first.name, self.is_x86());
        let aliases = self.aliases(&function, Vec::new(), &publics);
        // Assembly code and FASTLINK PDBs have lines without a function's record.
        let call = match module {
            Some(module) => self.call(function, module, module.lines.line(&module.stream, place)?)?,
            None => Call { function: function.into(), file: None, line: None },
        };
        Ok(Some(Location { calls: vec![call], entry, aliases }))
    }

    fn locate_in(&self, procedure: &Procedure, rva: Rva) -> Result<Location> {
        let module = procedure.module;
        let mut calls = Vec::new();
        for site in procedure.sites().iter().rev() {
            let name = unless_damaged(self.inlinee_name(module, site.id))?;
            calls.push(self.call(name.unwrap_or_else(|| UNNAMED_INLINE.into()), module, Some(site.line))?);
        }
        let head = procedure.head().ok_or_else(|| damaged("function record"))?;
        // The records of thunks, funclets and assembly code carry the name that the linker saw.
        let function = undecorate(&head.name, self.is_x86() && head.name.contains('@'));
        let mut publics =
            unless_damaged(self.globals()?.publics_up_to(procedure.entry()))?.unwrap_or_default();
        if publics.len() < 2 || publics[0].start != procedure.entry() {
            publics.clear();
        }
        let aliases = self.aliases(&function, procedure.folded_names(MOST_ALIASES)?, &publics);
        calls.push(self.call(function, module, module.lines.line(&module.stream, procedure.place)?)?);
        Ok(Location { calls, entry: self.sections()?.rva(procedure.entry())?.unwrap_or(rva), aliases })
    }

    fn aliases(&self, function: &str, folded: Vec<String>, publics: &[Public]) -> Vec<Arc<str>> {
        let mut aliases: Vec<Arc<str>> = Vec::new();
        for name in folded.into_iter().chain(publics.iter().map(|it| undecorate(&it.name, self.is_x86()))) {
            if !same_function(&name, function) && !aliases.iter().any(|alias| same_function(alias, &name)) {
                aliases.push(name.into());
            }
        }
        aliases.truncate(MOST_ALIASES);
        aliases
    }

    fn call(&self, function: String, module: &Module, line: Option<Line>) -> Result<Call> {
        let line = line.filter(Line::is_visible);
        let file = line.and_then(|line| module.lines.file(line.file));
        let file = file.map(|file| unless_damaged(self.string(file.name))).transpose()?.flatten();
        Ok(Call { function: function.into(), file: file.map(Arc::from), line: line.map(|line| line.number) })
    }

    fn inlinee_name(&self, module: &Module, id: u32) -> Result<String> {
        function_name(self.ids()?, self.types()?, self.global_id(module, id)?)
    }

    pub fn global_id(&self, module: &Module, id: u32) -> Result<u32> {
        if id & IMPORTED == 0 {
            return Ok(id);
        }
        let missing = || damaged("imported id");
        let (name, local) = module.import(id).ok_or_else(missing)?;
        let name = self.string(name)?;
        let owner = self.modules()?.iter().position(|(it, _)| it.name.eq_ignore_ascii_case(name.as_bytes()));
        self.module(owner.ok_or_else(missing)?)?.export(local).ok_or_else(missing)
    }
}

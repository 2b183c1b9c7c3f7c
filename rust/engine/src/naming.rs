//! The best name for an address: private symbols, then public ones, then exports.

use std::sync::Arc;

use crate::Result;
use crate::address::Rva;
use crate::image::Image;
use crate::process::Module;
use crate::symbols::names::undecorate;
use crate::symbols::{Call, Location, Symbols};
use crate::unwind::{reaches, table_function};

impl Module {
    /// What is running at `rva`.
    pub fn locate(&self, rva: Rva) -> Option<Arc<Location>> {
        if self.files.is_empty() {
            return None;
        }
        self.files.names.get(rva, || self.locate_anew(rva).map(|found| found.map(Arc::new))).ok()?
    }

    fn locate_anew(&self, rva: Rva) -> Result<Option<Location>> {
        if let Some(symbols) = self.symbols()
            && let Some(location) = self.locate_in(symbols, rva)?
        {
            return Ok(Some(location));
        }
        Ok(self.image().and_then(|image| export(image, rva)))
    }

    /// A public symbol has no length, so the binary's table says which function holds `rva`: perhaps a
    /// nameless one after the symbol, or one far away whose cold code the optimiser moved here.
    fn locate_in(&self, symbols: &Symbols, rva: Rva) -> Result<Option<Location>> {
        let nearest = symbols.try_locate(rva)?;
        if symbols.try_function(rva)?.is_some() {
            return Ok(nearest);
        }
        let function_at = |rva| table_function(self.image()?, rva);
        let Some(entry) = function_at(rva) else { return Ok(nearest) };
        if nearest.as_ref().is_some_and(|nearest| nearest.entry == entry) {
            return Ok(nearest);
        }
        let Some(mut owner) = symbols.try_locate(entry)?.filter(|owner| owner.entry == entry) else {
            // Assembly code has public labels inside its functions.
            return Ok(nearest.filter(|label| function_at(label.entry) == Some(entry)));
        };
        owner.calls = Vec::from_iter(owner.calls.pop().map(|call| Call { file: None, line: None, ..call }));
        Ok(Some(owner))
    }
}

/// The export whose own function holds `rva`.
fn export(image: &Image, rva: Rva) -> Option<Location> {
    let function = table_function(image, rva);
    let (entry, name) = image.exports().before(function.unwrap_or(rva))?;
    function.map_or_else(|| reaches(image, entry, rva), |function| function == entry).then(|| {
        let call = Call { function: undecorate(&name, name.contains('@')).into(), file: None, line: None };
        Location { calls: vec![call], entry, aliases: Vec::new() }
    })
}

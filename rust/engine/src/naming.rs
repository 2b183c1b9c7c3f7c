//! The best name for an address: private symbols, then public ones, then exports.

use std::sync::Arc;

use crate::Result;
use crate::address::Rva;
use crate::image::Image;
use crate::process::Module;
use crate::symbols::names::undecorate;
use crate::symbols::{Call, Location};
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
            && let Some(location) = symbols.try_locate(rva)?
        {
            // A public symbol has no length, so it may be the function before a nameless one.
            let is_stretched = symbols.try_function(rva)?.is_none()
                && self.image().and_then(|image| table_function(image, rva)) > Some(location.entry);
            if !is_stretched {
                return Ok(Some(location));
            }
        }
        Ok(self.image().and_then(|image| export(image, rva)))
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

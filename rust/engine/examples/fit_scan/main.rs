//! Fits the weights of the stack search to stacks whose truth is known, and prints them.
//!
//! Its input is the JSON that `python -m scripts.accuracy.fit` gives it. The model is a conditional random
//! field: the weights make the true chains as likely as they can be among all chains.

mod model;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use dumpcore_engine::catalog::{Catalog, Files, Sought};
use dumpcore_engine::dump::Dump;
use dumpcore_engine::image::Image;
use dumpcore_engine::process::Process;
use dumpcore_engine::source::Source;
use dumpcore_engine::symbols::Symbols;
use dumpcore_engine::unwind::lattice::lattices;
use model::Example;
use serde::Deserialize;

/// It helps where files leave few chains in doubt, and harms where most are.
const MARGIN: f32 = 1.0;

#[derive(Deserialize)]
struct Sample {
    dump: PathBuf,
    /// The binaries and PDBs at hand.
    files: Vec<PathBuf>,
    stacks: Vec<Stack>,
}

#[derive(Deserialize)]
struct Stack {
    os_thread_id: u32,
    addresses: Vec<u64>,
    weight: f32,
}

fn examples(sample: &Sample, is_bare: bool) -> dumpcore_engine::Result<Vec<Example>> {
    let dump = Arc::new(Dump::open(Source::open(&sample.dump)?)?);
    let images: Vec<_> =
        sample.files.iter().filter_map(|path| Image::open(path).ok().map(Arc::new)).collect();
    let pdbs: Vec<_> =
        sample.files.iter().filter_map(|path| Symbols::open(path).ok().map(Arc::new)).collect();
    let catalog = Arc::new(Catalog::default());
    let bare = Process::new(dump.clone(), catalog.clone());
    for key in (0..dump.modules.len()).filter_map(|index| Some(&bare.module(index)?.key)) {
        let image = images.iter().find(|image| image.headers.code_id == key.code_id);
        let pdb = pdbs.iter().find(|pdb| key.codeview.as_ref().is_some_and(|it| it.id == pdb.debug_id()));
        catalog.provide(key.clone(), Files::new(image.cloned(), pdb.cloned(), Sought::Everywhere));
    }
    let process = Process::new(dump.clone(), catalog);
    let example = |stack: &Stack| {
        let thread = dump.threads.iter().position(|thread| thread.id == stack.os_thread_id)?;
        let [all, truth] = lattices(&process, thread, &stack.addresses, is_bare)?;
        Some(Example { all, truth, weight: stack.weight })
    };
    Ok(sample.stacks.iter().filter_map(example).collect())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let is_bare = std::env::args().any(|argument| argument == "--bare");
    let samples: Vec<Sample> = serde_json::from_reader(std::io::stdin().lock())?;
    let examples: Vec<_> = samples
        .iter()
        .map(|it| examples(it, is_bare))
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect();
    let stacks: usize = samples.iter().map(|sample| sample.stacks.len()).sum();
    eprintln!("{} of {stacks} stacks need a search that can find them", examples.len());
    let weights: Vec<_> = model::fit(&examples, if is_bare { 0.0 } else { MARGIN })
        .iter()
        .map(|weight| ((weight * 16.0).round() as i8).to_string())
        .collect();
    let rows: Vec<_> = weights.chunks(20).map(|row| format!("    {},\n", row.join(", "))).collect();
    Ok(writeln!(std::io::stdout(), "[\n{}]", rows.concat())?)
}

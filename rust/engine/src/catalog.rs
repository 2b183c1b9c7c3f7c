//! The files that were found for each module, and what has been learned from them. Walks share both.

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::address::Rva;
use crate::identity::{CodeId, CodeView};
use crate::image::Image;
use crate::memo::Memo;
use crate::symbols::{Location, Symbols};
use crate::trie::Trie;
use crate::unwind::Site;

/// Past this many sites a module starts again, so that a long-lived process stays bounded.
const MOST_SITES: usize = 1 << 16;

/// One build of one module, as a dump records it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleKey {
    pub code_file: String,
    pub code_id: CodeId,
    pub codeview: Option<CodeView>,
    /// Whether it was loaded from Windows' own folders.
    pub is_system: bool,
}

/// A module that a walk could not do without.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub key: ModuleKey,
    /// A frame lands in it, so servers are worth asking.
    pub fetch: bool,
}

/// How hard a module's files have been looked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sought {
    #[default]
    Nowhere,
    Locally,
    Everywhere,
}

#[derive(Default)]
pub struct Files {
    pub image: Option<Arc<Image>>,
    pub symbols: Option<Arc<Symbols>>,
    pub sought: Sought,
    /// By where the frame is, and whether it was interrupted there.
    pub(crate) sites: Trie<Site>,
    pub(crate) names: Memo<Rva, Option<Arc<Location>>>,
}

impl Files {
    pub fn new(image: Option<Arc<Image>>, symbols: Option<Arc<Symbols>>, sought: Sought) -> Self {
        Self { image, symbols, sought, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.image.is_none() && self.symbols.is_none()
    }
}

#[derive(Default)]
pub struct Catalog {
    provided: RwLock<FxHashMap<ModuleKey, Arc<Files>>>,
    /// What every other module has.
    nothing: Arc<Files>,
}

impl Catalog {
    /// For when there is nowhere to look. No module is then needed, so no dump is walked twice.
    pub fn closed() -> Self {
        Self { nothing: Arc::new(Files::new(None, None, Sought::Everywhere)), ..Self::default() }
    }

    pub fn get(&self, key: &ModuleKey) -> Arc<Files> {
        let files = self.provided.read().get(key).unwrap_or(&self.nothing).clone();
        if files.sites.count() > MOST_SITES
            && let Some(kept) = self.provided.write().get_mut(key)
        {
            *kept = Arc::new(Files::new(kept.image.clone(), kept.symbols.clone(), kept.sought));
        }
        files
    }

    pub fn provide(&self, key: ModuleKey, files: Files) {
        self.provided.write().insert(key, Arc::new(files));
    }

    pub fn forget(&self, key: &ModuleKey) {
        self.provided.write().remove(key);
    }

    /// Closes every file until it is next read.
    pub fn release(&self) {
        for files in self.provided.read().values() {
            files.image.iter().for_each(|image| image.release());
            files.symbols.iter().for_each(|symbols| symbols.release());
        }
    }
}

//! The keys and values that Crashpad adds to a dump.

use std::borrow::Cow;
use std::collections::BTreeMap;

use minidump_common::format::{
    MINIDUMP_ANNOTATION, MINIDUMP_CRASHPAD_INFO, MINIDUMP_LOCATION_DESCRIPTOR, MINIDUMP_MODULE_CRASHPAD_INFO,
    MINIDUMP_MODULE_CRASHPAD_INFO_LINK, MINIDUMP_SIMPLE_STRING_DICTIONARY_ENTRY,
    MINIDUMP_STREAM_TYPE as Stream,
};

use super::Dump;
use super::streams::{Record, counted_list};

/// For each list, and for all annotations together. Crashpad itself stops at 400 a module.
const MAX_ENTRIES: usize = 2048;
/// For all keys and values together, which can share their bytes in the file.
const MAX_TEXT: usize = 4 << 20;

impl Dump {
    /// The process's annotations and its modules'. Where two share a key, the first stays.
    pub fn annotations(&self) -> BTreeMap<String, String> {
        let mut annotations = BTreeMap::new();
        let Some(info) = MINIDUMP_CRASHPAD_INFO::parse(&self.stream(Stream::CrashpadInfoStream)) else {
            return annotations;
        };
        let modules = self.list::<MINIDUMP_MODULE_CRASHPAD_INFO_LINK>(info.module_list, 12);
        let modules =
            modules.iter().filter_map(|link| MINIDUMP_MODULE_CRASHPAD_INFO::parse(&self.at(link.location)));
        let of_modules = modules.flat_map(|module| {
            let objects = self.list::<MINIDUMP_ANNOTATION>(module.annotation_objects, 12).into_iter();
            let strings = objects.filter(|object| object.ty == MINIDUMP_ANNOTATION::TYPE_STRING);
            self.dictionary(module.simple_annotations)
                .chain(strings.map(|object| (object.name, object.value)))
        });
        let text =
            |offset: u32| Some(String::from_utf8_lossy(&self.file().counted(offset.into())?).into_owned());
        let mut len = 0;
        for (key, value) in self.dictionary(info.simple_annotations).chain(of_modules).take(MAX_ENTRIES) {
            if let (Some(key), Some(value)) = (text(key), text(value)) {
                len += key.len() + value.len();
                if len > MAX_TEXT {
                    break;
                }
                annotations.entry(key).or_insert(value);
            }
        }
        annotations
    }

    /// What Crashpad calls the installation that sent the dump.
    pub fn client_id(&self) -> Option<String> {
        let id = MINIDUMP_CRASHPAD_INFO::parse(&self.stream(Stream::CrashpadInfoStream))?.client_id;
        (id.data1 != 0 || id.data4 != [0; 8]).then(|| id.to_string())
    }

    fn at(&self, location: MINIDUMP_LOCATION_DESCRIPTOR) -> Cow<'_, [u8]> {
        self.file().read_some(location.rva.into(), (location.data_size as usize).min(MAX_ENTRIES * 12))
    }

    fn list<T: Record>(&self, location: MINIDUMP_LOCATION_DESCRIPTOR, record_size: usize) -> Vec<T> {
        T::each(counted_list(&self.at(location), record_size).0).collect()
    }

    fn dictionary(&self, location: MINIDUMP_LOCATION_DESCRIPTOR) -> impl Iterator<Item = (u32, u32)> + use<> {
        let entries = self.list::<MINIDUMP_SIMPLE_STRING_DICTIONARY_ENTRY>(location, 8);
        entries.into_iter().map(|entry| (entry.key, entry.value))
    }
}

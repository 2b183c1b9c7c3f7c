//! Variables that live outside any frame, and named constants and typedefs.

use super::Pdb;
use super::cursor::Record;
use super::kinds::*;
use super::module::Module;
use super::sections::Place;
use crate::Result;
use crate::symbols::names::undecorate;

#[derive(Clone, Copy)]
pub enum Home {
    Static(Place),
    /// An offset in each thread's copy of the module's thread-local data.
    Thread(u32),
    Constant(i128),
    /// The name is a typedef.
    Type,
}

pub struct Datum {
    pub name: String,
    pub type_index: u32,
    pub home: Home,
}

impl Datum {
    pub fn parse(Record { kind, mut body, .. }: Record) -> Option<Self> {
        let type_index = body.u32()?;
        let home = match kind {
            S_GDATA32 | S_LDATA32 => Home::Static(body.place()?),
            S_GTHREAD32 | S_LTHREAD32 => Home::Thread(body.place()?.offset),
            S_CONSTANT => Home::Constant(body.number()?),
            S_UDT => Home::Type,
            _ => return None,
        };
        Some(Self { name: body.name().into_owned(), type_index, home })
    }
}

impl Pdb {
    /// Everything called `name`. Each source file may have a `static` of its own.
    pub fn data_named(&self, name: &str) -> Result<Vec<Datum>> {
        let records = self.globals()?.candidates(name)?;
        let data = records.iter().filter_map(|bytes| Datum::parse(Record::at(bytes, 0)?));
        Ok(data.filter(|datum| datum.name == name).collect())
    }

    /// The functions called `name`: one for each overload.
    pub fn functions_named(&self, name: &str) -> Result<Vec<Datum>> {
        let reference = |bytes: &Vec<u8>| {
            let mut body = Record::at(bytes, 0).filter(|it| matches!(it.kind, S_PROCREF | S_LPROCREF))?.body;
            let (at, module) = (body.skip(4)?.u32()?, body.u16()?.checked_sub(1)?);
            (body.name() == name).then_some((at, module))
        };
        let mut functions = Vec::new();
        for (at, module) in self.globals()?.candidates(name)?.iter().filter_map(reference) {
            let [type_index, offset, section] =
                self.module(module.into())?.stream.fields(at.saturating_add(28))?;
            let home = Home::Static(Place { section: section as u16, offset });
            functions.push(Datum { name: name.to_owned(), type_index, home });
        }
        Ok(functions)
    }

    /// The variables that may hold `place`: the public one before it, and those private to its object file.
    pub fn data_near(&self, place: Place) -> Result<Vec<Datum>> {
        let mut data = Vec::new();
        for public in self.publics(place)? {
            data.extend(self.data_named(&undecorate(&public.name, self.is_x86()))?);
        }
        if let Some(contribution) = self.dbi.contribution(place)? {
            data.extend(self.module(contribution.module)?.statics());
        }
        Ok(data)
    }
}

impl Module {
    /// The variables that are private to this object file.
    pub fn statics(&self) -> impl Iterator<Item = Datum> {
        Record::all(&self.statics, 0).filter_map(|(_, record)| Datum::parse(record))
    }
}

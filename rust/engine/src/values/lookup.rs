//! What a name means in a frame, by C++'s rules as far as a PDB keeps them.

use super::frame::Frame;
use super::primitives::{self, INT64, UINT, UINT64};
use super::program::Program;
use super::types::Type;
use super::value::Value;
use crate::process::Module;
use crate::symbols::pdb::data::Home;
use crate::symbols::pdb::{Pdb, unless_damaged};
use crate::{Error, Result};

/// Compilers write `A<B<int,char> >`.
fn as_compiled(name: &str) -> String {
    name.replace(", ", ",").replace(">>", "> >").replace(">>", "> >")
}

impl Program {
    /// A type as C++ spells it, such as `const Pawn*`. `near` is searched first.
    pub fn type_named<'a>(&'a self, name: &str, near: Option<&'a Pdb>) -> Option<Type<'a>> {
        let mut name = name.trim();
        let mut stars = 0;
        loop {
            let bare = ["const ", "volatile ", "struct ", "class ", "enum ", "union ", "::"]
                .iter()
                .find_map(|word| name.strip_prefix(word))
                .or_else(|| name.strip_suffix("const").filter(|rest| rest.ends_with([' ', '*'])))
                .or_else(|| name.strip_suffix('*').inspect(|_| stars += 1));
            let Some(bare) = bare else { break };
            name = bare.trim();
        }
        let primitive = match name {
            "size_t" | "uintptr_t" => Some(if self.word() == 4 { UINT } else { UINT64 }),
            "long long int" => Some(INT64),
            _ => primitives::named(name),
        };
        let compiled = as_compiled(name);
        let in_pdb = |pdb: &'a Pdb| {
            let index = [name, &compiled].into_iter().find_map(|name| {
                let typedef =
                    || pdb.data_named(name).ok()?.into_iter().find(|it| matches!(it.home, Home::Type));
                pdb.types().ok()?.find(name).ok()?.or_else(|| Some(typedef()?.type_index))
            });
            Some(Type::new(self, pdb, index?))
        };
        let mut pdbs = near.into_iter().chain(self.pdbs().map(|(_, pdb)| pdb));
        let ty = primitive.map(|index| Type::primitive(self, index)).or_else(|| pdbs.find_map(in_pdb))?;
        Some((0..stars).fold(ty, |ty, _| ty.pointer()))
    }
}

impl<'a> Frame<'a> {
    pub fn function_name(&self, level: usize) -> Option<String> {
        let code = self.code.as_ref()?;
        let location = code.pdb.locate(code.module.rva(self.stop.probe())).ok()??;
        Some(location.calls.iter().rev().nth(level)?.function.to_string())
    }

    /// `name` inside each class and namespace round the function, innermost first, and then alone.
    fn qualified(&self, name: &str) -> Vec<String> {
        if let Some(global) = name.strip_prefix("::") {
            return vec![global.to_owned()];
        }
        let function = self.function_name(self.level).unwrap_or_default();
        let scopes = function.rmatch_indices("::").map(|(at, _)| &function[..at]);
        let scopes = scopes.chain(["`anonymous namespace'"]);
        scopes.map(|scope| format!("{scope}::{name}")).chain([name.to_owned()]).collect()
    }

    pub fn type_named(&self, name: &str) -> Option<Type<'a>> {
        let near = self.code.as_ref().map(|code| code.pdb);
        let bare = name.trim().trim_start_matches("const ");
        let scoped = || self.qualified(bare).iter().find_map(|name| self.program.type_named(name, near));
        self.program.type_named(name, near).or_else(scoped)
    }

    /// A local, a member of `this`, a global or an enumerator. `module!name` is a global of that module.
    pub fn lookup(&self, name: &str) -> Result<Option<Value<'a>>> {
        if let Some((module, name)) = name.split_once('!') {
            let found = self.program.module_named(module).and_then(|module| Some((module, module.pdb()?)));
            let missing = || Error::InvalidRequest(format!("no module `{module}` with a PDB is at hand"));
            let (module, pdb) = found.ok_or_else(missing)?;
            return self.global(module, pdb, name);
        }
        let variables = self.variables().unwrap_or_default();
        if variables.iter().filter(|(known, _)| known == name).count() > 1 {
            let message = format!(
                "the function has several variables called `{name}`; the frame's variables list each"
            );
            return Err(Error::InvalidRequest(message));
        }
        let local = |name| variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
        if let Some(value) = local(name).or_else(|| local("this")?.target()?.member_named(name)) {
            return Ok(Some(value));
        }
        let own = self.code.as_ref().map(|code| (code.module, code.pdb));
        let names = self.qualified(&as_compiled(name));
        for (module, pdb) in own.into_iter().chain(self.program.pdbs()) {
            for name in &names {
                if let Some(value) = self.global(module, pdb, name)? {
                    return Ok(Some(value));
                }
            }
        }
        Ok(name.rsplit_once("::").and_then(|(scope, name)| {
            let ty = self.type_named(scope)?;
            let (_, value) = ty.enumerators().into_iter().find(|(known, _)| known == name)?;
            Some(Value::computed(ty, value))
        }))
    }

    /// A static member of an object's class, or of one of its bases.
    pub fn static_member(&self, object: &Value<'a>, name: &str) -> Option<Value<'a>> {
        let object = object.target().unwrap_or(object.clone());
        let class = object.dynamic_class().unwrap_or(object.ty);
        let mut classes = [class].into_iter().chain(class.layout().bases.into_iter().map(|(base, _)| base));
        classes.find_map(|class| self.lookup(&format!("::{}::{name}", class.tag_name()?)).ok()?)
    }

    fn global(&self, module: &Module, pdb: &'a Pdb, name: &str) -> Result<Option<Value<'a>>> {
        let code = self.code.as_ref().filter(|code| code.module.base == module.base);
        if let Some(own) = code.and_then(|code| code.procedure.module.statics().find(|it| it.name == name)) {
            return Ok(Some(self.datum(module, pdb, &own)));
        }
        let mut data = unless_damaged(pdb.data_named(name))?.unwrap_or_default();
        data.retain(|it| !matches!(it.home, Home::Type));
        data.extend(unless_damaged(pdb.functions_named(name))?.into_iter().flatten());
        let mut values = data.iter().map(|it| self.datum(module, pdb, it));
        let Some(first) = values.next() else { return Ok(None) };
        let identity = |value: &Value| value.address().map(i128::from).or_else(|_| value.integer());
        if values.any(|other| identity(&other) != identity(&first)) {
            let message = format!(
                "`{name}` is overloaded, or several source files define it; ask in a frame of the one that is meant"
            );
            return Err(Error::InvalidRequest(message));
        }
        Ok(Some(first))
    }
}

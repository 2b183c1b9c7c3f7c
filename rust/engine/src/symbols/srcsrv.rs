//! A source server index: for each file a row of fields, and templates that make a URL of them.
//!
//! The index's command is never expanded. The `srcsrv` crate always expands it, and without a limit:
//! a few lines of templates that double each other would fill the memory.

use super::Origin;
use crate::identity::file_name;

/// How many variables one template may use, those inside other variables included.
const MOST_EXPANSIONS: u32 = 128;
const LONGEST_TEXT: usize = 8192;

struct Index<'a> {
    variables: Vec<(&'a str, &'a str)>,
    fields: Vec<&'a str>,
    expansions: u32,
}

pub fn origin(text: &str, path: &str) -> Option<Origin> {
    let (head, files) = text.split_once("SRCSRV: source files")?;
    let row =
        files.lines().find(|row| row.split('*').next().is_some_and(|it| it.eq_ignore_ascii_case(path)))?;
    let variables = head.lines().filter_map(|line| line.split_once('=')).collect();
    let mut index = Index { variables, fields: row.split('*').collect(), expansions: 0 };
    let url =
        index.expand("%srcsrvtrg%").filter(|it| it.starts_with("https://") || it.starts_with("http://"));
    let system = index.variable("verctrl").map(str::to_owned);
    // Perforce's and Team Foundation's indexers write: file, server, path in the depot, revision.
    let (path, revision) = match (&url, &index.fields[..]) {
        (None, [_, _, path, revision, ..]) => (Some((*path).to_owned()), Some((*revision).to_owned())),
        _ => (None, None),
    };
    Some(Origin { url, system, path, revision })
}

impl<'a> Index<'a> {
    fn variable(&self, name: &str) -> Option<&'a str> {
        let field = name.to_ascii_lowercase().strip_prefix("var").and_then(|it| it.parse::<usize>().ok());
        match field {
            Some(number) => self.fields.get(number.checked_sub(1)?).copied(),
            None => self.variables.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|it| it.1),
        }
    }

    fn expand(&mut self, mut template: &str) -> Option<String> {
        let mut text = String::new();
        while let Some((before, rest)) = template.split_once('%') {
            self.expansions += 1;
            if self.expansions > MOST_EXPANSIONS || text.len() > LONGEST_TEXT {
                return None;
            }
            let (name, rest) = rest.split_once('%')?;
            let name = name.to_ascii_lowercase();
            text += before;
            template = rest;
            if !matches!(&*name, "fnvar" | "fnbksl" | "fnfile") {
                text += &self.value(&name)?;
                continue;
            }
            let argument;
            (argument, template) = rest.strip_prefix('(')?.split_once(')')?;
            let argument = self.expand(argument)?;
            text += &match &*name {
                "fnvar" => self.value(&argument)?,
                "fnbksl" => argument.replace('/', "\\"),
                _ => file_name(&argument).to_owned(),
            };
        }
        Some(text + template)
    }

    /// A row's fields are taken as they are: a `%20` in one is no variable.
    fn value(&mut self, name: &str) -> Option<String> {
        let value = self.variable(name)?;
        if self.fields.contains(&value) { Some(value.to_owned()) } else { self.expand(value) }
    }
}

#[cfg(test)]
mod tests {
    use super::origin;

    fn index(variables: &str, row: &str) -> String {
        format!(
            "SRCSRV: ini ---\r\nVERSION=2\r\n{variables}\r\nSRCSRV: source files ---\r\n{row}\r\nSRCSRV: end ---"
        )
    }

    #[test]
    fn a_url_is_built_from_the_row() {
        let text = index(
            "HOST=https://a.example\r\nSRCSRVTRG=%fnvar%(%var2%)/%var4%/%var3%",
            r"c:\a.cpp*HOST*a%20b.cpp*9f",
        );
        assert_eq!(origin(&text, r"C:\A.cpp").unwrap().url.unwrap(), "https://a.example/9f/a%20b.cpp");
        assert!(origin(&text, r"c:\b.cpp").is_none());
    }

    #[test]
    fn a_perforce_row_gives_its_depot_path_and_revision() {
        let variables = "VERCTRL=Perforce\r\nSRCSRVTRG=%targ%\\%var3%\r\nSRCSRVCMD=p4.exe print %var3%";
        let found = origin(&index(variables, r"c:\a.cpp*P4PORT*depot/a.cpp*7"), r"c:\a.cpp").unwrap();
        let expected =
            [None, Some("Perforce"), Some("depot/a.cpp"), Some("7")].map(|it| it.map(String::from));
        assert_eq!([found.url, found.system, found.path, found.revision], expected);
    }

    #[test]
    fn a_template_that_holds_itself_ends() {
        assert!(
            origin(&index("SRCSRVTRG=https://%srcsrvtrg%%srcsrvtrg%", "a*b"), "a").unwrap().url.is_none()
        );
    }
}

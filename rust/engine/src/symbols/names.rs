//! Function names as a report shows them: qualified, with no decoration and no parameter list.

use msvc_demangler::DemangleFlags;

use super::demangling;

/// A name that the linker saw. Only x86 decorates C names.
pub fn undecorate(name: &str, x86: bool) -> String {
    if name.starts_with('?') {
        return demangle(name).unwrap_or_else(|| name.to_owned());
    }
    let bare = argument_suffix(name).map_or(name, |(bare, _)| bare);
    let plain = match bare.strip_suffix('@') {
        Some(vectorcall) => vectorcall,
        None if x86 => bare.strip_prefix(['_', '@']).unwrap_or(bare),
        None => name,
    };
    demangling::itanium(plain).unwrap_or_else(|| plain.to_owned())
}

fn demangle(name: &str) -> Option<String> {
    let flags = DemangleFlags::NAME_ONLY
        | DemangleFlags::NO_CLASS_TYPE
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::MS_TYPENAMES;
    demangling::demangle(name, flags)
}

/// The class whose table of virtual functions has this public name, in Microsoft's or the Itanium ABI.
pub fn vtable_class(name: &str) -> Option<String> {
    let Some(nested) = name.trim_start_matches('_').strip_prefix("ZTV") else {
        let demangled = demangle(name).filter(|_| name.starts_with("??_7"))?;
        return Some(demangled.split_once("::`vftable'")?.0.to_owned());
    };
    let mut rest = nested.strip_prefix('N').and_then(|it| it.strip_suffix('E')).unwrap_or(nested);
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let (len, text) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let part;
        (part, rest) = text.split_at_checked(len.parse().ok()?)?;
        parts.push(if part == "_GLOBAL__N_1" { "`anonymous namespace'" } else { part });
    }
    Some(parts.join("::"))
}

/// A type as RTTI spells it, such as `?AVbad_alloc@std@@`, `H` or `PEAD`, or in GCC's ABI `_ZTISt9bad_alloc`.
pub fn type_name(decorated: &str) -> Option<String> {
    if let Some(described) = demangling::itanium(decorated) {
        return Some(described.strip_prefix("typeinfo for ")?.to_owned());
    }
    // The demangler takes no bare type, so it is given a variable of that type.
    let variable = format!("?x@@3{}A", decorated.strip_prefix("?A").unwrap_or(decorated));
    let flags = DemangleFlags::NO_CLASS_TYPE | DemangleFlags::NO_MS_KEYWORDS | DemangleFlags::MS_TYPENAMES;
    Some(demangling::demangle(&variable, flags)?.strip_suffix('x')?.trim_end().replace(" *", "*"))
}

/// The bytes of stack arguments that an x86 C name declares: `_stdcall@8`, `@fastcall@12`.
pub fn declared_parameter_size(name: &str) -> Option<u32> {
    let (_, size) = argument_suffix(name)?;
    match name.as_bytes()[0] {
        b'_' => Some(size),
        // The count includes the two arguments that travel in ECX and EDX.
        b'@' => Some(size.saturating_sub(8)),
        _ => None,
    }
}

fn argument_suffix(name: &str) -> Option<(&str, u32)> {
    let (bare, size) = name.rsplit_once('@')?;
    Some((bare, size.parse().ok()?))
}

/// Whether the compiler's and the demangler's spellings name one function.
pub fn same_function(one: &str, other: &str) -> bool {
    let letters = |name: &str| {
        let name = name.replace("const", "").replace("constructor", "ctor").replace("destructor", "dtor");
        name.replace(|letter: char| !letter.is_alphanumeric(), "")
    };
    letters(one) == letters(other)
}

/// `static int a::f<int>(char) const` becomes `a::f<int>`.
pub fn without_signature(signature: &str) -> &str {
    let Some(name) = before_parameters(signature) else { return signature };
    let end = name.find("operator").unwrap_or(name.len());
    let (mut depth, mut start) = (0, 0);
    for (at, letter) in name[..end].char_indices() {
        match letter {
            '<' | '(' | '`' | '[' => depth += 1,
            '>' | ')' | '\'' | ']' => depth -= 1,
            ' ' | '*' | '&' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    &name[start..]
}

fn before_parameters(signature: &str) -> Option<&str> {
    let close = signature.rfind(')')?;
    let qualifiers = signature[close + 1..].split([' ', '&']);
    if !qualifiers.into_iter().all(|word| ["", "const", "volatile", "noexcept"].contains(&word)) {
        return None;
    }
    let mut depth = 0;
    let open = signature.as_bytes()[..=close].iter().rposition(|&letter| {
        depth += i32::from(letter == b')') - i32::from(letter == b'(');
        depth == 0
    })?;
    Some(&signature[..open]).filter(|name| !name.is_empty() && !name.ends_with("::operator"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoration_is_removed() {
        for (name, x86, expected) in [
            ("?Apply@Combat@@QEAAXPEAVPawn@@@Z", false, "Combat::Apply"),
            ("_main", true, "main"),
            ("_Sleep@4", true, "Sleep"),
            ("@fast@12", true, "fast"),
            ("vector@@16", false, "vector"),
            ("_initterm", false, "_initterm"),
            ("_ZNSt6thread4joinEv", false, "std::thread::join"),
            ("__ZSt9terminatev", true, "std::terminate"),
            ("_Znwy", false, "operator new"),
            ("_Zone", false, "_Zone"),
            ("?broken", false, "?broken"),
        ] {
            assert_eq!(undecorate(name, x86), expected);
        }
    }

    #[test]
    fn signatures_are_removed() {
        for (signature, expected) in [
            ("main", "main"),
            ("static int a::f<int, char *>(char (*)(int)) const", "a::f<int, char *>"),
            ("`anonymous namespace'::run(void)", "`anonymous namespace'::run"),
            ("(anonymous namespace)::run", "(anonymous namespace)::run"),
            ("Less::operator()(int, int)", "Less::operator()"),
            ("Less::operator()", "Less::operator()"),
            ("void *operator new(unsigned int)", "operator new"),
            ("A::operator<(A const&)", "A::operator<"),
        ] {
            assert_eq!(without_signature(signature), expected);
        }
    }
}

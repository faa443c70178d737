//! Compares kernels' names, which for Thrust run to thousands of characters.

/// A name without what tells one file's static names from another's. In SYCL, only the device adds that.
pub fn plain(mangled: &str) -> &str {
    mangled.rsplit_once("__intern__").map_or(mangled, |parts| parts.0)
}

/// A mangled name without the numbers of its lambdas, which shift when one pass sees a lambda that the other does not.
pub fn without_lambda_numbers(mangled: &str) -> String {
    if !mangled.contains("Ul") && !mangled.contains("$_") {
        return mangled.into();
    }
    let mut result = String::new();
    let mut rest = mangled;
    while let Some(first) = rest.chars().next() {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let is_number = result.ends_with("$_") || (result.ends_with('E') && rest[digits..].starts_with('_'));
        if digits == 0 || !is_number {
            result.push(first);
        }
        rest = &rest[if is_number && digits > 0 { digits } else { first.len_utf8() }..];
    }
    result
}

/// The name before its template arguments, and those arguments.
fn split(name: &str) -> (&str, Vec<&str>) {
    let Some((head, list)) = name.strip_suffix('>').and_then(|name| name.split_once('<')) else {
        return (name, Vec::new());
    };
    let mut depth = 0;
    let at_top_level_comma = |character: char| {
        depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character));
        character == ',' && depth == 0
    };
    (head, list.split(at_top_level_comma).map(str::trim).collect())
}

pub fn template_name(name: &str) -> &str {
    split(name).0
}

/// How many characters two names share at their two ends.
pub fn likeness(a: &str, b: &str) -> usize {
    let same = |(a, b): &(char, char)| a == b;
    a.chars().zip(b.chars()).take_while(same).count() + a.chars().rev().zip(b.chars().rev()).take_while(same).count()
}

/// Both names with `...` for every template argument but the first that differs, and the two texts that differ.
pub fn contrast(names: [&str; 2]) -> ([String; 2], [String; 2]) {
    let [(a_head, a), (b_head, b)] = names.map(split);
    let differing = (0..a.len().max(b.len())).find(|&index| a.get(index) != b.get(index));
    let Some(index) = differing.filter(|_| a_head == b_head) else { return (names.map(brief), names.map(brief)) };
    let ([a_inner, b_inner], leaves) = contrast([&a, &b].map(|list| list.get(index).copied().unwrap_or("(nothing)")));
    let spell = |inner: String, count: usize| {
        let (before, after) = (if index > 0 { "..., " } else { "" }, if index + 1 < count { ", ..." } else { "" });
        format!("{a_head}<{before}{inner}{after}>")
    };
    ([spell(a_inner, a.len()), spell(b_inner, b.len())], leaves)
}

/// The name, with its template arguments elided if they are long.
pub fn brief(name: &str) -> String {
    const LONGEST: usize = 80;
    match split(name) {
        (head, arguments) if name.len() > LONGEST && !arguments.is_empty() => format!("{head}<...>"),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_difference_is_spelt_out() {
        let (names, leaves) =
            contrast(["k<A<int, 2>, f<P<short>, (x, y)>, 3>", "k<A<int, 2>, f<P<float>, (x, y)>, 4>"]);
        assert_eq!(names, ["k<..., f<P<short>, ...>, ...>", "k<..., f<P<float>, ...>, ...>"]);
        assert_eq!(leaves, ["short", "float"]);
    }

    #[test]
    fn lambdas_lose_their_numbers() {
        assert_eq!(without_lambda_numbers("_Z1kIZ4mainEUlvE12_EvT_"), "_Z1kIZ4mainEUlvE_EvT_");
        assert_eq!(without_lambda_numbers("_Z1kILi12EEvv"), "_Z1kILi12EEvv");
    }
}

//! Takes what identifies a person or a machine out of a report.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// Shorter names are hidden only as whole words, since they turn up inside others by chance.
const DISTINCTIVE_LENGTH: usize = 5;

pub struct Anonymizer {
    /// Each secret and what stands for it, the longest first.
    secrets: Vec<(String, &'static str)>,
}

impl Anonymizer {
    pub fn for_this_machine() -> Self {
        let answer =
            |program: &str, flag: &str| String::from_utf8(Command::new(program).arg(flag).output().ok()?.stdout).ok();
        let variables = |names: &'static [&str]| names.iter().filter_map(|name| env::var(name).ok());
        let homes: Vec<PathBuf> =
            env::home_dir().into_iter().flat_map(|it| [it.canonicalize().ok(), Some(it)]).flatten().collect();
        let users = variables(&["USER", "LOGNAME", "USERNAME", "SUDO_USER"]).chain(answer("id", "-un"));
        let hosts = variables(&["HOSTNAME", "HOST"]).chain(answer("uname", "-n"));
        Self::new(&homes, users, hosts)
    }

    fn new(homes: &[PathBuf], users: impl Iterator<Item = String>, hosts: impl Iterator<Item = String>) -> Self {
        let homes = homes.iter().map(|home| (home.to_string_lossy().trim_end_matches('/').to_owned(), "~"));
        let users = users.map(|user| (user.trim().to_owned(), "USER"));
        let hosts =
            hosts.flat_map(|host| [host.trim(), host.trim().split('.').next().unwrap_or_default()].map(str::to_owned));
        let mut secrets: Vec<(String, &str)> = homes.chain(users).chain(hosts.map(|host| (host, "HOST"))).collect();
        secrets.retain(|(secret, _)| !secret.is_empty());
        secrets.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        Self { secrets }
    }

    pub fn apply(&self, text: &str) -> String {
        let hidden =
            self.secrets.iter().fold(text.to_owned(), |text, (secret, stand_in)| hide(&text, secret, stand_in));
        // A path may lead into somebody else's home too.
        let mut pieces = hidden.split("/home/");
        let first = pieces.next().unwrap_or_default().to_owned();
        let ends_name = |it: char| it == '/' || it == ':' || it.is_whitespace();
        pieces.fold(first, |text, piece| text + "/home/USER" + &piece[piece.find(ends_name).unwrap_or(piece.len())..])
    }
}

fn hide(text: &str, secret: &str, stand_in: &str) -> String {
    let (mut hidden, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let is_word =
            !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric);
        if is_word || secret.len() >= DISTINCTIVE_LENGTH && !secret.starts_with('/') {
            hidden.extend([&text[copied..start], stand_in]);
            copied = end;
        }
    }
    hidden + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_from_anywhere_in_a_path_but_short_ones_only_as_words() {
        let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>().into_iter();
        let anonymizer =
            Anonymizer::new(&["/u/marina/".into()], names(&["marina", "li"]), names(&["node17.example\n"]));
        assert_eq!(
            anonymizer.apply("/u/marina/lib /scratch/marina2/li_sdk /nfs/node17/x node17.example /home/bob: gone"),
            "~/lib /scratch/USER2/USER_sdk /nfs/HOST/x HOST /home/USER: gone"
        );
    }
}

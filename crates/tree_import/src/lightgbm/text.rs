//! Splits a LightGBM file into its sections, which consist of `key=value` lines.

use std::str::FromStr;

use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Section<'a> {
    entries: Vec<(&'a str, &'a str)>,
}

impl<'a> Section<'a> {
    /// Returns the value of `key`, which is empty if its line has no `=`.
    pub fn get_text(&self, key: &str) -> Option<&'a str> {
        self.entries.iter().find(|(entry_key, _)| *entry_key == key).map(|(_, value)| *value)
    }

    pub fn get_words(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get_text(key).unwrap_or_default().split_ascii_whitespace()
    }

    /// Returns an empty array if `key` is absent.
    pub fn parse_array<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        let make_error = |word| Error::malformed(format!("{key} has the element {word:.40?}"));
        self.get_words(key).map(|word| word.parse().map_err(|_| make_error(word))).collect()
    }

    pub fn parse_count(&self, key: &str) -> Result<usize> {
        let count = self.get_text(key).and_then(|text| text.trim().parse::<u32>().ok());
        let make_error = || Error::malformed(format!("{key} is absent, or is not an integer >= 0"));
        count.map(|count| count as usize).ok_or_else(make_error)
    }
}

pub(super) struct File<'a> {
    pub header: Section<'a>,
    pub trees: Vec<Section<'a>>,
    /// The lines after the trees.
    trailer: Vec<&'a str>,
}

impl<'a> File<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut lines = text.lines();
        let mut header = Section::default();
        let mut trees = Vec::new();
        // Version v3 and later always mark the end of the trees, which reveals a truncated file.
        let is_before_v3 =
            |header: &Section| matches!(header.get_text("version"), None | Some("v2"));
        loop {
            let Some(line) = lines.next() else {
                let is_complete = |tree: &Section| tree.get_text("shrinkage").is_some();
                if is_before_v3(&header) && trees.last().is_some_and(is_complete) {
                    break;
                }
                return Err(Error::malformed("it ends before `end of trees`"));
            };
            match line.split_once('=').unwrap_or((line, "")) {
                ("end of trees", _) => break,
                ("feature importances:", _) if is_before_v3(&header) => break,
                ("Tree", _) => trees.push(Section { entries: Vec::with_capacity(20) }),
                entry => trees.last_mut().unwrap_or(&mut header).entries.push(entry),
            }
        }
        let trailer: Vec<&str> = lines.collect();
        if trailer.contains(&"parameters:") != trailer.contains(&"end of parameters") {
            return Err(Error::malformed("it ends before `end of parameters`"));
        } else if header.get_text("tree_sizes").is_some()
            && header.get_words("tree_sizes").count() != trees.len()
        {
            return Err(Error::malformed("the length of tree_sizes differs from the tree count"));
        }
        Ok(Self { header, trees, trailer })
    }

    /// Returns the rest of the first line after the trees that starts with `prefix`.
    pub fn find_in_trailer(&self, prefix: &str) -> Option<&'a str> {
        self.trailer.iter().find_map(|line| line.strip_prefix(prefix))
    }

    /// Returns the value of a training parameter, which is empty if the file does not have it.
    pub fn get_parameter(&self, name: &str) -> &'a str {
        self.find_in_trailer(&format!("[{name}: ")).unwrap_or_default().trim_end_matches(']')
    }
}

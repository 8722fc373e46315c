//! Reads the code blocks of the manual. Tests include this file too.

use std::path::Path;

/// Returns the fenced blocks of `page` in these `languages`, with a shell's continued lines joined.
pub fn read_code_blocks(page: &Path, languages: &[&str]) -> std::io::Result<Vec<String>> {
    let text = std::fs::read_to_string(page)?.replace("\\\n", " ");
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    Ok(fenced
        .filter(|(language, _)| languages.contains(language))
        .map(|(_, code)| code.into())
        .collect())
}

//! How much room text takes in a chart.

/// The width of a character in a wide font, since the reader's is unknown.
const CHARACTER: i32 = 7;
/// The room around a chart, and between its texts.
pub const MARGIN: i32 = 14;
pub const ROW: i32 = 20;

pub fn extent(text: &str) -> i32 {
    text.chars().count() as i32 * CHARACTER
}

/// `text` cut to `pixels`. The middle goes, since names differ at their ends.
pub fn fitted(text: &str, pixels: i32) -> String {
    let (characters, room): (Vec<char>, _) = (text.chars().collect(), (pixels / CHARACTER).max(2) as usize);
    if characters.len() <= room {
        return text.to_owned();
    }
    characters[..room / 2 - 1]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - room / 2..])
        .collect()
}

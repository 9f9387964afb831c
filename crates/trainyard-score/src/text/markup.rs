//! sclite's alternatives and optional words, parsed into a lattice.

use crate::Syntax;
use crate::align::Node;

const MAX_DEPTH: usize = 32;
/// The table is held whole across a group of alternatives, so its size is bounded.
const MAX_GROUP_BYTES: usize = 8192;

/// The nodes of a lattice, each with a token that only [`Node::Token`] uses.
#[derive(Default)]
pub(super) struct Marked<T> {
    pub nodes: Vec<Node>,
    pub tokens: Vec<T>,
}

impl<T: Default> Marked<T> {
    /// Adds a node and returns its row.
    pub fn push(&mut self, node: Node, token: T) -> usize {
        self.nodes.push(node);
        self.tokens.push(token);
        self.nodes.len()
    }

    pub fn has_alternatives(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Join { .. }))
    }

    /// Whether it is only a row of words, all of them needed.
    pub fn is_plain(&self) -> bool {
        self.nodes.iter().all(|node| matches!(node, Node::Token { optional: false, .. }))
    }

    pub fn is_optional(&self, index: usize) -> bool {
        matches!(self.nodes[index], Node::Token { optional: true, .. })
    }

    /// Whether some path has no tokens.
    pub fn can_be_empty(&self) -> bool {
        let mut empty = vec![true];
        for &node in &self.nodes {
            empty.push(match node {
                Node::Token { .. } => false,
                Node::Nothing { from } => empty[from],
                Node::Join { first, second } => empty[first] || empty[second],
            });
        }
        empty[self.nodes.len()]
    }
}

impl Marked<String> {
    /// The text of a lattice with one path, and which of its words are optional.
    pub fn words(&self) -> (String, Vec<bool>) {
        let words = self.tokens.iter().enumerate().filter(|(_, word)| !word.is_empty());
        let (words, optional): (Vec<&str>, _) =
            words.map(|(node, word)| (word.as_str(), self.is_optional(node))).unzip();
        (words.join(" "), optional)
    }

    pub fn borrowed(&self) -> Marked<&str> {
        let tokens = self.tokens.iter().map(String::as_str).collect();
        Marked { nodes: self.nodes.clone(), tokens }
    }
}

impl Marked<&str> {
    /// The same lattice, with each stretch of words between marks rewritten as a whole.
    pub fn rewrite(&self, rewrite: impl Fn(&str) -> String) -> Marked<String> {
        let mut uses = vec![0; self.nodes.len() + 1];
        for &node in &self.nodes {
            match node {
                Node::Token { from, .. } | Node::Nothing { from } => uses[from] += 1,
                Node::Join { first, second } => {
                    uses[first] += 1;
                    uses[second] += 1;
                }
            }
        }
        let mut new = Marked::default();
        let mut rows = vec![0; self.nodes.len() + 1];
        let (mut stretch, mut start) = (Vec::new(), 0);
        for (row, (&node, &word)) in (1..).zip(self.nodes.iter().zip(&self.tokens)) {
            let node = match node {
                Node::Token { from, optional } => {
                    if stretch.is_empty() {
                        start = rows[from];
                    }
                    stretch.push(word);
                    let goes_on = matches!(
                        self.nodes.get(row),
                        Some(&Node::Token { from, optional: false }) if from == row
                    );
                    if goes_on && !optional && uses[row] == 1 {
                        continue;
                    }
                    let text = rewrite(&std::mem::take(&mut stretch).join(" "));
                    rows[row] = text.split_terminator(' ').fold(start, |from, word| {
                        new.push(Node::Token { from, optional }, word.to_owned())
                    });
                    if !text.is_empty() {
                        continue;
                    }
                    Node::Nothing { from: start }
                }
                Node::Nothing { from } => Node::Nothing { from: rows[from] },
                Node::Join { first, second } => {
                    Node::Join { first: rows[first], second: rows[second] }
                }
            };
            rows[row] = new.push(node, String::new());
        }
        new
    }

    /// The same lattice with a node for each letter, and for a space before each word.
    pub fn spell(&self) -> Marked<char> {
        let mut letters = Marked::default();
        let mut rows = vec![0];
        for (&node, word) in self.nodes.iter().zip(&self.tokens) {
            rows.push(match node {
                Node::Token { from, optional } => {
                    [' '].into_iter().chain(word.chars()).fold(rows[from], |from, letter| {
                        letters.push(Node::Token { from, optional }, letter)
                    })
                }
                Node::Nothing { from } => letters.push(Node::Nothing { from: rows[from] }, '\0'),
                Node::Join { first, second } => {
                    letters.push(Node::Join { first: rows[first], second: rows[second] }, '\0')
                }
            });
        }
        letters
    }
}

/// An open brace.
struct Group {
    /// The row from which each alternative starts.
    start: usize,
    /// The row where the alternatives so far meet.
    joined: Option<usize>,
    /// Whether the brace touches the word after it.
    touches_word: bool,
}

/// Whether anything in the text can be a mark.
#[inline]
pub(super) fn has_marks(text: &str, syntax: Syntax, optional_words: bool) -> bool {
    syntax == Syntax::Trn && memchr::memchr3(b'{', b'}', b'@', text.as_bytes()).is_some()
        || optional_words && text.contains('(')
}

/// Parses text with single spaces.
pub(super) fn parse(
    text: &str,
    syntax: Syntax,
    optional_words: bool,
) -> Result<Marked<&str>, &'static str> {
    let trn = syntax == Syntax::Trn;
    let mut marked = Marked::default();
    let mut groups: Vec<Group> = Vec::new();
    let (mut from, mut rest, mut outside) = (0, text, text);
    while !rest.is_empty() {
        // As in sclite, the marks need no spaces around them once a brace is open.
        let ends_word = |letter| letter == ' ' || !groups.is_empty() && "{/}".contains(letter);
        let opens = trn && rest.starts_with('{');
        let length = if opens { 1 } else { rest.find(ends_word).unwrap_or(rest.len()).max(1) };
        let word = &rest[..length];
        if groups.is_empty() {
            outside = rest;
        } else if outside.len() - rest.len() >= MAX_GROUP_BYTES {
            return Err("a `{` is not closed within the limit of 8192 bytes");
        }
        let follows_word = !text[..text.len() - rest.len()].ends_with([' ', '{', '}']);
        let precedes_word = !rest[length..].starts_with([' ', '{']);
        rest = rest[length..].trim_start_matches(' ');

        match (word, groups.last_mut()) {
            ("{", _) if trn => {
                groups.push(Group { start: from, joined: None, touches_word: precedes_word })
            }
            ("/" | "}", Some(group)) => {
                if from == group.start {
                    return Err("an alternative is empty; write `@` for no word");
                }
                // Buckwalter's Arabic has braces for letters, and some corpora tag {noise} so.
                let offers_no_choice = word == "}" && group.joined.is_none();
                if offers_no_choice && (group.touches_word || follows_word) {
                    return Err(
                        "braces touch a word but hold no `/`; in trn they offer alternatives, and in Kaldi text they are letters",
                    );
                }
                let join = |first| marked.push(Node::Join { first, second: from }, "");
                let joined = group.joined.map_or(from, join);
                group.joined = Some(joined);
                from = if word == "/" { group.start } else { joined };
                groups.pop_if(|_| word == "}");
            }
            ("}", None) if trn => return Err("a `}` has no `{` before it"),
            ("@", _) if trn => from = marked.push(Node::Nothing { from }, ""),
            _ => {
                let inner = word.strip_prefix('(').and_then(|word| word.strip_suffix(')'));
                let inner = inner.filter(|inner| optional_words && !inner.is_empty());
                let node = Node::Token { from, optional: inner.is_some() };
                from = marked.push(node, inner.unwrap_or(word));
            }
        }
        if groups.len() > MAX_DEPTH {
            return Err("alternatives nest deeper than the limit of 32");
        }
    }
    if groups.is_empty() { Ok(marked) } else { Err("a `{` is never closed") }
}

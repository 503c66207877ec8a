//! Writes an agent's booked and blocked dates as an iCalendar (RFC 5545) feed.

use jiff::Timestamp;
use postern_ledger::Head;

use crate::agent::AgentRecord;
use crate::base::digest::Digest;
use crate::base::public_url::PublicUrl;
use crate::represent::{Hold, Holder};

const LINE_BYTES: usize = 75;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Feed {
    /// The hash of the token in the feed's URL. `None` once the feed has been ended.
    pub hash: Option<Digest>,
    pub head: Head,
}

/// Renders the feed. A proposal's terms are left out, because a calendar service keeps its own copy of the feed.
pub fn calendar(agent: &AgentRecord, holds: &[Hold], url: &PublicUrl, now: Timestamp) -> String {
    let mut lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Postern//EN"].map(str::to_owned).to_vec();
    lines.push(format!("X-WR-CALNAME:{}", escaped(&agent.name)));
    for hold in holds {
        let (summary, session) = match &hold.holder {
            Holder::Blocked { note: Some(note) } => (format!("Blocked: {note}"), None),
            Holder::Blocked { note: None } => ("Blocked".to_owned(), None),
            Holder::Accepted { kind, session_id, .. } => (format!("Accepted: {kind}"), Some(session_id)),
        };
        lines.extend([
            "BEGIN:VEVENT".to_owned(),
            format!("UID:{}-{}@postern", hold.date, session.map_or(agent.id.as_str(), |id| id.as_str())),
            format!("DTSTAMP:{}", now.strftime("%Y%m%dT%H%M%SZ")),
            format!("DTSTART;VALUE=DATE:{}", hold.date.strftime("%Y%m%d")),
            format!("SUMMARY:{}", escaped(&summary)),
        ]);
        lines.extend(session.map(|id| format!("URL:{}", url.owners_session(id))));
        lines.push("END:VEVENT".to_owned());
    }
    lines.push("END:VCALENDAR".to_owned());
    lines.iter().map(|line| folded(line)).collect()
}

fn escaped(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace(';', r"\;").replace(',', r"\,").replace('\n', r"\n");
    text.replace(char::is_control, "")
}

fn folded(mut line: &str) -> String {
    let mut pieces = Vec::new();
    while !line.is_empty() {
        let piece;
        (piece, line) = line.split_at(line.floor_char_boundary(LINE_BYTES - 1));
        pieces.push(piece);
    }
    pieces.join("\r\n ") + "\r\n"
}

//! Words a task's status for a person.

use crate::represent::{Outcome, Reply};
use crate::request::{RequestReply, WaitingFor};
use crate::router::Decision;
use crate::session::{SessionReply, Status};

/// The text to show a person above the controls. It leaves out the reply's advice to programs on what to send.
pub fn caption(status: &Status) -> String {
    const FOR_PROGRAMS: [&str; 3] = [" Send what it needs", " Answer one of `", " Answer yes or no,"];
    let RequestReply { text, decision, waiting_for, .. } = status.as_task();
    match (&status.reply, waiting_for, decision) {
        (SessionReply::Proposal(Reply { read_back: Some(read), counter, .. }), ..) if read.missing.is_empty() => {
            if counter.is_some() {
                "Is this what you propose in place of the counter? It may be accepted at once. A worse price ends the session."
            } else {
                "Is this what you propose? It may be accepted at once."
            }
        }
        (SessionReply::Proposal(Reply { read_back: Some(_), .. }), ..) => "Some details are missing.",
        (SessionReply::Proposal(reply), ..) if reply.counter.is_some() => "These terms would be accepted.",
        (SessionReply::Proposal(reply), ..) if reply.missing.is_some() => "Some details are missing.",
        (SessionReply::Proposal(Reply { outcome: Outcome::Accepted, .. }), ..) => "These terms are agreed.",
        (SessionReply::Proposal(Reply { outcome: Outcome::Declined, .. }), ..) => "The proposal was declined.",
        (SessionReply::Proposal(Reply { outcome: Outcome::Closed, .. }), ..) => "The proposal has closed, with no deal.",
        (_, Some(WaitingFor::Confirmation), _) => "This makes a change, so a person must confirm it.",
        (_, Some(WaitingFor::Owner), _) => "The owner will answer.",
        (_, Some(WaitingFor::Caller), Some(Decision { choices, .. })) if !choices.is_empty() => "Which do you mean?",
        (_, Some(WaitingFor::Caller), _) => {
            let question = FOR_PROGRAMS
                .iter()
                .find_map(|advice| text.rsplit_once(advice))
                .map_or(&*text, |(question, _)| question);
            return question.replace('`', "");
        }
        (_, None, Some(Decision { skill: Some(skill), .. })) if text == format!("`{skill}` has run.") => "Done.",
        // To someone who has said no to canceling an order, "canceled" would read as a yes.
        _ if let Some(rest) = text.strip_prefix("This task was canceled.") => return format!("Nothing more will be done.{rest}"),
        _ => return without_api_talk(&text),
    }
    .to_owned()
}

/// Replaces the sentence that tells a program which call failed, and how.
fn without_api_talk(text: &str) -> String {
    let Some((before, sentence)) = text.split_once("The API behind `") else { return text.to_owned() };
    let after = sentence.split_once(". ").map_or("", |(_, after)| after).replace("It said: ", "The reason given: ");
    format!("{before}This could not be done. {after}").trim().to_owned()
}

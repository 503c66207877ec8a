//! Tells a new request from a follow-up. Some clients name the last task that needed input in every later message,
//! even if the input was not theirs to give, and never look at what became of it.

use a2a::{Message, TaskState};
use postern_domain::a2a::frameworks::has_users_words;
use postern_domain::base::ids::SessionId;
use postern_domain::represent;
use postern_domain::request::{Ask, Attribution, WaitingFor};
use postern_domain::router::Route;

use crate::access::gates::Caller;
use crate::{App, Error, agent, session};

/// Whether a message that names both `task` and its context should start a task of its own in that context.
pub(super) async fn is_one(
    app: &App,
    caller: &Caller,
    task: &SessionId,
    message: &Message,
    ask: &Ask,
) -> Result<bool, Error> {
    // Arguments alone, as for a proposal's next turn, only make sense on their task.
    if ask.skill.is_none() && !ask.arguments.is_empty() {
        return Ok(false);
    }
    let session = session::get(app, caller, task).await?;
    let reply = session.status().as_task();
    let is_with_a_person = matches!(reply.waiting_for, Some(WaitingFor::Owner | WaitingFor::Confirmation));
    // A2A wants an error for a task that has ended, so the exception is only for one that ended behind the caller's back.
    let has_ended_unseen = reply.state == TaskState::Canceled
        || (reply.state.is_terminal()
            && ![Attribution::Autonomous, Attribution::StandingApproval].contains(&reply.attribution));
    if message.context_id.as_ref() != Some(&session.context_id) || !(is_with_a_person || has_ended_unseen) {
        return Ok(false);
    }
    let is_proposal = ask.skill.as_deref() == Some(represent::SKILL) && session.request().is_some();
    if is_proposal || (has_ended_unseen && has_users_words(message)) {
        return Ok(true);
    }
    let offer = agent::offer(app, &caller.agent, caller.agent.config.who(&caller.contact)).await?;
    let toolbox = offer.toolbox(&[]);
    let route = ask
        .skill
        .as_ref()
        .map_or_else(|| toolbox.route(&ask.words), |skill| toolbox.explicit(skill, ask.arguments.clone()));
    let waiting = session.request().and_then(|request| request.decision.as_ref()).filter(|_| is_with_a_person);
    Ok(match (route, waiting) {
        // A backend or the knowledge files may answer anything, so only the words' own form tells a question from a remark.
        (Route::NoFit, _) => {
            caller.agent.config.answers.is_some()
                && (has_ended_unseen || has_users_words(message) || ask.words.contains('?'))
        }
        (_, None) => true,
        // The same call again must not leave two writes waiting, and a remark on it is for the person who decides.
        (Route::Ready(_, new), Some(old)) => (&new.skill, &new.arguments) != (&old.skill, &old.arguments),
        (Route::Ask(_, new), Some(old)) => new.skill != old.skill && !new.missing.is_empty(),
    })
}

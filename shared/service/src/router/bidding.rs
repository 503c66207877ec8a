//! An agent's side of someone else's auction: it bids from `[[bids]]`, and takes on what it wins.

use postern_domain::auction::{AuctionMessage, RateCard};
use postern_domain::base::advice::Unsure;
use postern_domain::request::{Ask, Finding};

use crate::tools::User;
use crate::{Error, agent};

/// Decides how to answer an auction's message. Returns `None` if the request should be routed as usual: it is not from
/// an auction, or it is an award that has been turned into a call of the bid's tool.
pub(super) async fn find(
    User { app, agent, contact }: User<'_>,
    ask: &mut Ask,
    has_backend: bool,
) -> Result<Option<Finding>, Error> {
    let (capability, price, mut input) = match ask.auction.take() {
        None => return Ok(None),
        Some(AuctionMessage::Award { capability, price, input }) => (capability, price, input),
        Some(AuctionMessage::Rfp { capability }) => {
            return Ok(match RateCard::find(&agent.config.bids, capability.as_deref()) {
                // With no rate card that fits, a backend may bid for itself.
                None if agent.config.backend().is_some() => has_backend.then_some(Finding::Backend),
                card => Some(Finding::Bid(card.map(RateCard::bid))),
            });
        }
    };
    let card = RateCard::find(&agent.config.bids, capability.as_deref());
    if card.is_some_and(|card| price.is_none_or(|price| price < card.price)) {
        return Ok(Some(Finding::Unsure(Unsure("this award pays less than the agent bids"))));
    }
    let Some(skill) = card.and_then(|card| card.skill.clone()) else {
        return Ok(Some(if has_backend {
            Finding::Backend
        } else {
            Finding::Unsure(Unsure("this is an award, and no tool is named to do it"))
        }));
    };
    // The input was written for any winner, so it may hold more than this tool takes from this contact.
    let offer = agent::offer(app, agent, agent.config.who(contact)).await?;
    let tool = offer.tools().find(|tool| tool.id == skill);
    input.retain(|name, _| tool.is_some_and(|tool| tool.arguments().any(|(known, _)| known == name)));
    (ask.skill, ask.arguments) = (Some(skill), input);
    Ok(None)
}

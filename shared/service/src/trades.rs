//! An agent's side of someone else's auction: it bids from `[[bids]]`, and takes on what it wins.

use postern_domain::agent::config::AgentConfig;
use postern_domain::auction::{AuctionMessage, RateCard};
use postern_domain::base::advice::Unsure;
use postern_domain::request::{Attribution, Content, Request, State};
use serde_json::json;

use crate::requests::Finding;
use crate::{Agent, Error, Service};

/// The rate card decides, whatever the tier's mode. With none that fits, a backend may bid for itself.
pub(crate) fn bid(config: &AgentConfig, request: &Request) -> Option<State> {
    let Some(AuctionMessage::Rfp { capability }) = &request.unheard.trade else { return None };
    match RateCard::find(&config.bids, capability.as_deref()) {
        Some(card) => {
            let content = Content { text: "This agent bids.".to_owned(), result: Some(json!({"bid": card.bid()})) };
            Some(State::Completed(content, Attribution::Autonomous))
        }
        None if config.backend().is_some() => None,
        None => Some(State::Rejected("This agent does not bid for such a job.".to_owned(), Attribution::Autonomous)),
    }
}

impl Service {
    /// `None` where the request goes on as any other: it is no award, or has become a call of the bid's tool.
    pub(crate) async fn take_award(
        &self,
        agent: &Agent,
        request: &mut Request,
        has_backend: bool,
    ) -> Result<Option<Finding>, Error> {
        let (capability, price, mut input) = match request.unheard.trade.take() {
            Some(AuctionMessage::Award { capability, price, input }) => (capability, price, input),
            trade => return Ok(trade.filter(|_| has_backend).map(|_| Finding::Backend)),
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
        // The input was written for any winner, so it may hold more than this tool takes.
        let library = self.library(agent).await?;
        let tool = library.tools.iter().find(|tool| tool.id == skill);
        input.retain(|name, _| tool.is_some_and(|tool| tool.arguments().any(|(known, _)| known == name)));
        (request.unheard.skill, request.unheard.arguments) = (Some(skill), input);
        Ok(None)
    }
}

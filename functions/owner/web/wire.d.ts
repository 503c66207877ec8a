// Short names for what the server sends. Only the type checker reads this file.
// `make -C tests/browser types` generates `#openapi` from docs/openapi.json.

import type { components } from "#openapi";

export type Schemas = components["schemas"];

export type Fields = Record<string, unknown>;
/** Every list is paged as the inbox is. */
export type Page<T> = Omit<Schemas["InboxItemPage"], "items"> & { items: T[] };
export type Refusal = Schemas["Error"];

export type Me = Schemas["Me"];
export type AgentSummary = Pick<Schemas["AgentRecord"], "id" | "name" | "enabled">;
export type Agent = Schemas["AgentView"];
export type Skill = Schemas["AgentSkill"];
export type TermsSchema = Schemas["TermsSchema"];
export type Contact = Schemas["ContactView"];
export type Tier = Schemas["Tier"];
export type Key = Schemas["KeyView"];
export type IssuedKey = Schemas["IssuedKey"];
export type IssuedLink = Schemas["IssuedLink"];
export type Hold = Schemas["Hold"];
export type BlockedDate = Schemas["BlockedDate"];
export type ImportedCalendar = Schemas["CalendarView"];

export type Evidence = Schemas["Evidence"];
export type Decision = Schemas["Decision"];
export type Recommendation = Schemas["Recommendation"];
export type Content = Schemas["Content"];
export type Write = Schemas["Write"];
export type Item = Schemas["InboxItem"];
export type CounterPreview = Schemas["CounterPreview"];

type Reply = Schemas["EitherReply"];
/** A request's reply has a `state`, and a proposal's has an `outcome`. What does not apply is absent or null. */
export type Told = { [Name in keyof Reply]?: Reply[Name] | null };
export type Part = Schemas["Part"];
export type SessionSummary = Schemas["SessionSummary"];
export type Session = Schemas["SessionView"];
export type Entry = Schemas["TimelineEntry"];
export type Ledger = Schemas["Timeline"];

export type FlowStep = Schemas["StepView"];
export type Flow = Schemas["FlowView"];
export type RunStep = Schemas["RunStep"];
export type Run = Schemas["RunView"];

export type Trial = Schemas["TrialResult"];

export type SentProposal = Schemas["ProposalView"];
export type Attempt = Schemas["ProposalAttempt"];
export type Question = Schemas["ProposalQuestion"];
export type SentAnswer = Schemas["ProposalAnswer"];

export type Bid = Schemas["BidView"];
export type Auction = Schemas["AuctionView"];

export type Statement = Schemas["Statement"];
export type Turn = Schemas["DebateTurn"];
export type Debate = Schemas["DebateView"];

export type Labelled = Schemas["Labelledstring"];
export type FormField = Schemas["FormField"];
export type Control = Schemas["Control"];
export type Table = Extract<Control, { type: "table" }>;
export type Confirmation = Extract<Control, { type: "confirmation" }>;
export type Brand = Schemas["Branding"];
export type TaskPage = Schemas["HostedPage"];

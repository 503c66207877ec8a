// What the server sends. Only the type checker reads this file.

export type Fields = Record<string, unknown>;
export type Page<T> = { items: T[]; next: string | null };

export type Me = { subject: string; email: string | null; peers: string[]; hasModel: boolean };
export type AgentSummary = { id: string; name: string; enabled: boolean };
export type Skill = { id: string; name: string; description: string; tags?: string[] };
export type TermsSchema = { properties?: Record<string, { type?: string; format?: string }>; required?: string[] };
export type Agent = AgentSummary & {
  description: string;
  url: string;
  card: { skills: Skill[] };
  tiers: Record<string, { mode: string; tools: string[] }>;
  kinds: Record<string, { terms: TermsSchema }>;
  flows: Flow[];
};
export type Contact = { id: string; name: string; tier: string; createdAt: string };
export type Key = { id: string; contact: string; scopes: string[]; createdAt: string; revokedAt: string | null };
export type Hold = { date: string; status: "accepted" | "blocked"; kind?: string; sessionId?: string; note?: string };

export type Evidence = { argument: string; start: number; end: number };
export type Decision = {
  skill: string | null;
  arguments: Fields;
  missing: string[];
  why: string;
  evidence: Evidence[];
  choices?: string[];
};
export type Recommendation = { action: string; why: string; rule?: number; terms?: Fields };
export type Content = { text: string; result?: unknown };
export type Write = { skill: string; arguments: Fields; expiresAt: string };
export type Item = {
  id: string;
  kind: "approval" | "message" | "escalation" | "confirmation" | "review";
  createdAt: string;
  deferredUntil: string | null;
  recommendation: Recommendation;
  agent: string;
  sessionId: string;
  contactName: string;
  proposal?: { kind: string; represents: unknown; terms: Fields; messages: string[]; turnsLeft: number };
  request?: { words: string; skill: string | null; arguments: Fields; evidence?: Evidence[]; why?: string };
  choices?: string[];
  draft?: Content;
  write?: Write;
};

/** A request's reply has a `state`, and a proposal's has an `outcome`. */
export type Told = {
  state?: string;
  waitingFor?: string | null;
  text?: string;
  result?: unknown;
  relayed?: { parts?: Part[] };
  outcome?: string;
  nextStep?: string;
  terms?: Fields;
  counter?: Fields;
  missing?: string[];
};
export type Part = { text?: string; data?: unknown; url?: string; filename?: string };
export type SessionSummary = {
  sessionId: string;
  contactName: string;
  title: string;
  state: string;
  waitingFor: string | null;
  at: string;
};
export type Session = {
  sessionId: string;
  agent: string;
  contactName: string;
  told: Told;
  item: Item | null;
  run: Run | null;
};
export type Entry = {
  seq: number;
  at: string;
  actor: { type: string; id?: string };
  event: string;
  hash: string;
  payload: {
    message?: { parts?: Part[] };
    request?: Fields;
    answer?: Fields;
    reply?: Told;
  } | null;
};
export type Ledger = { entries: Entry[]; verified: boolean; problem: string | null };

export type FlowStep = {
  id: string;
  kind: "tool" | "peer" | "person";
  tools?: string[];
  peer?: string | null;
  ask?: "caller" | "owner" | null;
  prompt?: string | null;
  choices?: string[];
  when?: Fields | null;
  uses: string[];
  writes: boolean;
};
export type Flow = { id: string; description: string; inputs: Record<string, string>; steps: FlowStep[] };
export type RunStep = { id: string; status: string; result?: unknown; at?: string | null };
export type Run = { flow: Flow; input: Fields; steps: RunStep[] };

export type Trial = {
  trace: { step: string; detail: string; decided: boolean }[];
  reply: Told;
  decision: Decision | null;
  recommendation: Recommendation | null;
  draft: Content | null;
};

export type Bid = {
  agentName: string;
  price: number;
  confidenceScore: number;
  estimatedDurationMs: number;
  proposedStrategy: string;
  score: number;
};
export type Auction = {
  taskId: string;
  taskTitle: string;
  status: string;
  closesAt: string;
  sealedBids: Record<string, string>;
  allBids: Bid[];
  admittedBids: Bid[];
  winningBid: Bid | null;
  clearingPrice: number | null;
  rejectionReasons: Record<string, string>;
  executionResponse?: { status: string; text: string; parts: Part[] };
};

export type Statement = { speaker: string; turn: number; stance: string | null; statement: string };
export type Turn = { turn: number; remark: { content: string }; speaker: string; reply: string };
export type Debate = {
  sessionId: string;
  topic: string;
  participants: { name: string; role: string }[];
  turn: number;
  turns: number;
  next: string | null;
  transcript: Turn[];
  summary: { verdict: Statement | null; agreed: Statement[]; dissent: Statement[] };
  decision: { decision: string; reason: string | null; afterTurn: number; timestamp: string } | null;
};

export type Labelled = { label: string; value: string };
export type Table = { type: "table"; title: string; columns: string[]; rows: string[][]; more: number };
export type FormField = { name: string; label: string; type: string; options?: string[] };
export type Confirmation = {
  type: "confirmation";
  skill: string;
  arguments: Labelled[];
  why: string;
  evidence: Labelled[];
};
export type Control =
  | Table
  | Confirmation
  | { type: "chart"; title: string; points: { label: string; value: number }[] }
  | { type: "details"; fields: Labelled[] }
  | { type: "choice"; options: Labelled[] }
  | { type: "form"; fields: FormField[] };
export type Brand = { name: string; color: string | null; logo: string | null };
export type TaskPage = {
  agent: Brand;
  taskId: string;
  state: string;
  waitingFor: string | null;
  text: string;
  surfaceId: string;
  confirms: boolean;
  expiresAt: string;
  steps: RunStep[] | null;
  controls: Control[];
};

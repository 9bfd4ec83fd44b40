// The parts of the hub's JSON that the page reads. /v1/openapi.json describes all of it.

type Child = Node | string | null | undefined | false;
type Tagged = { type: string } & Record<string, unknown>;
type Party = "owner" | { session: { id: string; name: string } } | { program: { label: string } };

interface Problem {
  code: string;
  message: string;
  hint: string;
}
interface Profile {
  project: string;
  task: string | null;
  provider: string;
  device: string;
  folder: string;
  mode: string | null;
}

interface Receipt {
  stage: string;
  at: string;
  by: { label: string; channel: string };
  evidence: { fact: string; basis: string; source: string; detail: string } | null;
  note: string | null;
}

interface Field {
  header: string;
  prompt: string;
  kind: "one" | "many" | "text" | "secret" | "integer" | "number";
  options: { label: string; description: string }[];
  free_text: boolean;
  optional: boolean;
  notes: boolean;
}

interface FieldAnswer {
  values: string[];
  note: string | null;
}
interface Question {
  title: string | null;
  fields: Field[];
  revision: number;
  answer: FieldAnswer[] | null;
  declined: boolean;
  forwarded_as: string | null;
}

interface Action {
  command?: { command: string; folder: string | null };
  files?: { path: string; change: string; diff: string }[];
  plan?: string;
  access?: string;
  tool?: { name: string; input: string };
}

interface Permission {
  action: Action;
  reason: string | null;
  choices: { label: string; reach: string }[];
  passes_reason: boolean;
  decision: { allow?: { choice: number; reach: string }; deny?: { reason: string | null } } | null;
  outcome: string;
}

interface RecordView {
  id: string;
  kind: "question" | "permission" | "message";
  stage: string;
  open: boolean;
  created_at: string;
  project: string;
  task: string | null;
  session: {
    id: string;
    name: string;
    provider: string;
    state: string | null;
    device: string;
    folder: string;
  } | null;
  thread: string | null;
  context: string | null;
  question: Question | null;
  permission: Permission | null;
  message: { from: Party; to: Party; text: string; wake: boolean } | null;
  unsupported: { method: string; reason: string } | null;
  receipts: Receipt[];
  remarks: Receipt[];
  cancel_requested: boolean;
  uncertainty: { known: string; unknown: string } | null;
  next: string | null;
}

interface LaunchView {
  id: string;
  kind: "bridge";
  stage: string;
  created_at: string;
  identity: {
    profile: Profile;
    name: string | null;
    executable: { path: string; version: string; digest: string; compatibility: string };
    config: "embedded" | { private: { path: string; digest: string } } | { failed: string };
    scopes: string[];
    resume: { session: string; adopt: boolean } | null;
  };
  grant: { scopes: string[]; expires: string } | null;
}

type Item = RecordView | LaunchView;

interface SessionView extends Profile {
  id: string;
  name: string;
  open: boolean;
  observed: boolean;
  state: string | null;
  ending: { proved: boolean; detail: string } | null;
  status: string;
  active_at: string;
  quiet: boolean;
  pending: number;
  gaps: number;
}

interface NoteView {
  seq: number;
  at: string;
  task: string | null;
  from: Party;
  text: string;
}
interface Login {
  id: string;
  issued_at: string;
  terms: {
    label: string;
    scopes: string[];
    project: string | null;
    session: string | null;
    expires: string | null;
  };
}

/** Exactly one of these is present. */
interface View {
  record?: RecordView;
  records?: RecordView[];
  page?: { records: RecordView[]; earlier: number | null };
  inbox?: Item[];
  sessions?: SessionView[];
  history?: { at: string; thread: string | null; text: string }[];
  board?: NoteView[];
  launch?: LaunchView;
  credential?: Login;
  credentials?: Login[];
}

/** A part of the page that is kept across updates, so that focus and typing survive them. */
interface Live<T> {
  element: HTMLElement;
  update(value: T): void;
}
/** One of the page's tabs. */
interface Section {
  element: HTMLElement;
  enter(): void;
  leave(): void;
}
/** Runs a call to the hub for one card, and shows its refusal there. */
type Attempt = (call: () => Promise<View | undefined>) => Promise<void>;

// Short names for the hub's types, and the page's own. `.ci/page types` generates openapi.d.ts.

type Schemas = import("./openapi.js").components["schemas"];
type Routes = import("./openapi.js").paths;
type JsonOf<Message> = Message extends { content: { "application/json": infer Json } } ? Json : never;
type RequestTo<Path extends keyof Routes> = JsonOf<Routes[Path]["post"]["requestBody"]>;
type ReplyFrom<Path extends keyof Routes> = JsonOf<Routes[Path]["post"]["responses"][200]>;

type Affected = Schemas["Affected"];
type Command = Schemas["Command"];
type Field = Schemas["Field"];
type FieldAnswer = Schemas["FieldAnswer"];
type LaunchView = Schemas["bridge"];
type Login = Schemas["Credential"];
type NoteView = Schemas["NoteView"];
type Offer = Schemas["Offer"];
type Party = Schemas["Party"];
type Permission = Schemas["PermissionView"];
type Problem = Schemas["Problem"];
type Query = Schemas["Query"];
type Question = Schemas["QuestionView"];
type Receipt = Schemas["Receipt"];
type RecordView = Schemas["RecordView"];
type SessionView = Schemas["SessionView"];
/** The hub forgets a stop once it clears. Its card stays until the owner has seen that. */
type ShownStop = Schemas["stop"] & { cleared?: boolean };

/** An enum whose variants are objects of one key, as one object in which any key may be missing. */
type Variants<Enum> = {
  [Key in Enum extends object ? keyof Enum : never]?: Extract<Enum, Record<Key, unknown>>[Key];
};
type Action = Variants<Schemas["Action"]>;
type TerminalReply = Variants<Schemas["TerminalReply"]>;
type Reply = Variants<Schemas["Reply"]>;

type Item = LaunchView | RecordView | ShownStop;
type View = Variants<Schemas["View"]>;

type Child = Node | string | null | undefined | false;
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

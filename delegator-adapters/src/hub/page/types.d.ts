// Short names for the hub's types, and the page's own. `.ci/page types` generates openapi.d.ts.

type Schemas = import("./openapi.js").components["schemas"];
type Routes = import("./openapi.js").paths;
type JsonOf<Message> = Message extends { content: { "application/json": infer Json } } ? Json : never;
type RequestTo<Path extends keyof Routes> = Routes[Path]["post"] extends { requestBody: infer Body }
  ? JsonOf<Body>
  : undefined;
type ReplyFrom<Path extends keyof Routes> = JsonOf<Routes[Path]["post"]["responses"][200]>;

type Affected = Schemas["Affected"];
type Command = Schemas["Command"];
type Entry = Schemas["TimelineEntry"];
type Field = Schemas["Field"];
type FieldAnswer = Schemas["FieldAnswer"];
type LaunchView = Schemas["bridge"];
type Login = Schemas["Credential"];
type NoteView = Schemas["NoteView"];
type Offer = Schemas["Offer"];
type Party = Schemas["Party"];
type Permission = Schemas["PermissionView"];
type Piece = Schemas["Piece"];
type Problem = Schemas["Problem"];
type PushChoices = Schemas["PushChoices"];
type PushStatus = Schemas["PushStatus"];
type Query = Schemas["Query"];
type Question = Schemas["QuestionView"];
type Receipt = Schemas["Receipt"];
type RecordView = Schemas["RecordView"];
type Refusal = Schemas["Refusal"];
type SessionOffer = Schemas["SessionOffer"];
type SessionView = Schemas["SessionView"];
/** The hub forgets a stop once it clears. Its card stays until the owner has seen that. */
type ShownStop = Schemas["stop"] & { cleared?: boolean };
/** A line of a conversation. An action has its `result`, or `isOver` if its agent has gone without one. */
type ShownEntry = Entry & { id: string; result?: Entry; isOver?: boolean };
/** What a field of a question's form shows. `own` is whether its text is chosen, where it has options too. */
type FieldDraft = { chosen: boolean[]; own?: boolean; text: string; note: string };
type TextField = HTMLInputElement | HTMLTextAreaElement;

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
  /** Called once it has left the page for good. */
  close?(): void;
}
/** One of the page's tabs. */
interface Section {
  element: HTMLElement;
  /** With the id that follows its name in the address, if any. */
  enter(id?: string): void;
  leave(): void;
}
/** Runs a call to the hub for one card, and shows its refusal there. */
type Attempt = (call: () => Promise<View | undefined>) => Promise<void>;

/** TypeScript's own library lacks Trusted Types. Their URL stands in for a string wherever one is taken. */
declare var trustedTypes:
  | {
      createPolicy<Rules extends { createScriptURL(input: string): string }>(
        name: string,
        rules: Rules,
      ): Rules;
    }
  | undefined;

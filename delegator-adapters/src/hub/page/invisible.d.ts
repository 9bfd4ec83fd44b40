// The hub generates this module from the list that the terminal goes by too. Each pattern captures a
// run of the characters to spell out.

export const HIDDEN_IN_PROSE: RegExp;
export const HIDDEN_IN_CODE: RegExp;

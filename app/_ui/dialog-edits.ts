import { createContext } from "react";

/** Tells the dialog around a control that it was changed. A control that fires `input` need not call it. */
export const NoteEdit = createContext<() => void>(() => undefined);

import { createContext, use } from "react";
import type { Scope } from "./generated";

export const GLOBAL_SCOPE: Scope = { workspace: null, profile: null };

/** The workspace and profile sent with each request. It is part of every query key. */
export const ScopeContext = createContext(GLOBAL_SCOPE);

export const useScope = () => use(ScopeContext);

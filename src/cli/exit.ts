export const EXIT = { done: 0, refused: 1, usage: 2, fault: 3 } as const;

export type Exit = (typeof EXIT)[keyof typeof EXIT];

/** The options that every command can be given. */
export interface CommonOptions {
  config?: string;
  json?: boolean;
}

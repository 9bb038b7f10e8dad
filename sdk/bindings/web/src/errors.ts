/** Why a call failed. */
export const ErrorCode = {
  invalidArgument: 1,
  invalidState: 2,
  notFound: 3,
  alreadyExists: 4,
  wrongType: 5,
  outOfRange: 6,
  readOnly: 7,
  limitExceeded: 8,
  malformed: 9,
  io: 10,
  refused: 11,
} as const;

/** A call that throws this has changed nothing. */
export class TandemError extends Error {
  override readonly name = "TandemError";
  /** An {@link ErrorCode}. */
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Why a connection ended. Codes from 1000 up are the game's own. */
export const ReasonCode = {
  clientLeft: 1,
  serverClosed: 2,
  kicked: 3,
  timedOut: 4,
  unreachable: 5,
  serverFull: 6,
  protocolMismatch: 7,
  schemaConflict: 8,
  malformed: 9,
  limitExceeded: 10,
  wrongServerKey: 11,
  ticketRequired: 12,
  ticketForged: 13,
  ticketExpired: 14,
  ticketReused: 15,
  rejected: 16,
  moved: 17,
} as const;

export interface Reason {
  /** A {@link ReasonCode}. */
  code: number;
  text: string;
}

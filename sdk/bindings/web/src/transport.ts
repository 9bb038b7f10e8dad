/**
 * Moves datagrams, which it may lose, delay, reorder, duplicate or damage. Tandem adds the handshake, the cipher and
 * resume. A function that throws ends the connection.
 */
export interface Transport {
  /** The longest datagram that it carries: at least 1,166 bytes. */
  readonly payloadSize: number;
  /** False while it is still finding the server. It throws once it has failed or has been cut. */
  isReady(): boolean;
  /** Hands over what has arrived. */
  receive(): Uint8Array[];
  /** What cannot be sent is dropped. */
  send(datagram: Uint8Array<ArrayBuffer>): void;
  close(): void;
}

/** Makes a transport for each attempt to connect or resume. `address` is "" until a server redirects the client. */
export type Dialer = (address: string) => Transport;

// TCP delivers in order, so a backlog would hold up what is newer. Beyond these, datagrams are lost as UDP's would be.
const mostUnsentBytes = 16 * 1024;
const mostUnreadDatagrams = 1024;

/** To a server's `--websocket` port. Each binary message is one datagram. */
export class WebSocketTransport implements Transport {
  readonly payloadSize = 1400;
  readonly #socket: WebSocket;
  readonly #inbox: Uint8Array[] = [];

  constructor(url: string | URL) {
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (!(data instanceof ArrayBuffer) || data.byteLength > this.payloadSize) return;
      if (this.#inbox.push(new Uint8Array(data)) > mostUnreadDatagrams) this.#inbox.shift();
    };
  }

  isReady(): boolean {
    // A browser does not tell a page why. Its console does.
    if (this.#socket.readyState === WebSocket.CLOSED) throw new Error(`the WebSocket to ${this.#socket.url} is closed`);
    return this.#socket.readyState === WebSocket.OPEN;
  }

  receive(): Uint8Array[] {
    return this.#inbox.splice(0);
  }

  send(datagram: Uint8Array<ArrayBuffer>): void {
    const socket = this.#socket;
    if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < mostUnsentBytes) socket.send(datagram);
  }

  close(): void {
    this.#socket.close();
  }
}

/** Follows a redirect to the HOST:PORT that it names, with the same scheme and path. */
export function dialWebSocket(url: string | URL): Dialer {
  return (address) => {
    if (address === "") return new WebSocketTransport(url);
    const { protocol, pathname, search } = new URL(url, (globalThis.location as Location | undefined)?.href);
    return new WebSocketTransport(`${protocol}//${address}${pathname}${search}`);
  };
}

import { once } from "node:events";
import { Agent, type ClientRequestArgs, type IncomingMessage, request } from "node:http";
import {
  connect,
  getDefaultAutoSelectFamilyAttemptTimeout,
  isIP,
  type Socket,
  setDefaultAutoSelectFamilyAttemptTimeout,
} from "node:net";
import { unescape as decoded } from "node:querystring";
import type { Duplex } from "node:stream";
import { connect as connectSecurely } from "node:tls";
import { ProxyError, proxyFor, type Target, targetOf } from "./proxy.js";

/** Node drops each address but the last after 250 ms. On a slow link the last may be an IPv6 one that leads nowhere. */
const PER_ADDRESS_MS = 2500;
/** Shorter than the adapters' limits for a request, so that a silent proxy is named as the cause. */
const CONNECT_LIMIT_MS = 9000;
const KEEP_ALIVE_MS = 30_000;

/** Opens all of one adapter's connections, directly or through a proxy. */
export class Network {
  readonly #proxy: string | undefined;
  readonly #sockets = new Set<Socket>();

  constructor(proxy: string | undefined) {
    this.#proxy = proxy;
    // For the whole process, since discord.js opens its direct WebSocket itself.
    setDefaultAutoSelectFamilyAttemptTimeout(Math.max(getDefaultAutoSelectFamilyAttemptTimeout(), PER_ADDRESS_MS));
  }

  isDirect(url: URL): boolean {
    try {
      return proxyFor(targetOf(url), this.#proxy) === undefined;
    } catch {
      // `connect` says what is wrong with the proxy's address.
      return false;
    }
  }

  async connect(target: Target): Promise<Socket> {
    const proxy = proxyFor(target, this.#proxy);
    let opening: Socket | undefined;
    const timer = setTimeout(() => opening?.destroy(failure("ETIMEDOUT")), CONNECT_LIMIT_MS);
    const dial = ({ host, port, secure }: Target, tunnel?: Socket) => {
      const servername = isIP(host) ? undefined : host;
      opening = secure ? connectSecurely({ host, port, servername, socket: tunnel }) : connect({ host, port });
      return this.#opened(opening, secure ? "secureConnect" : "connect");
    };
    try {
      if (!proxy) return await dial(target);
      const tunnel = await openTunnel(proxy, target, dial);
      return target.secure ? await dial(target, tunnel) : tunnel;
    } finally {
      clearTimeout(timer);
    }
  }

  /** For what builds on Node's `http`. It keeps its connections open between requests. */
  agentFor(url: string): Agent {
    const secure = url.startsWith("https:");
    return Object.assign(new Agent({ keepAlive: true }), {
      protocol: secure ? "https:" : "http:",
      defaultPort: secure ? 443 : 80,
      createConnection: ({ host, port }: ClientRequestArgs, done: (error: Error | null, socket?: Duplex) => void) =>
        void this.connect({ host: String(host), port: Number(port), secure }).then(
          (socket) => done(null, socket),
          done,
        ),
    });
  }

  /** Ends every connection, also those that are still opening. New ones can be opened afterwards. */
  disconnect(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #opened(socket: Socket, event: string): Promise<Socket> {
    this.#sockets.add(socket);
    return new Promise((resolve, reject) => {
      socket.on("error", reject);
      socket.once(event, () => resolve(socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS)));
      socket.once("close", () => {
        this.#sockets.delete(socket);
        reject(failure("ECONNRESET"));
      });
    });
  }
}

function failure(code: string): Error {
  return Object.assign(new Error(code), { code });
}

const SOCKS_PORT = 1080;
const BAD_LOGIN = "wants another user name or password";

type Dial = (target: Target) => Promise<Socket>;

/** A connection to `target` through the proxy, which also looks up the name: local DNS may be what is blocked. */
async function openTunnel(proxy: URL, target: Target, dial: Dial): Promise<Socket> {
  const isSocks = proxy.protocol.startsWith("socks");
  const address = { ...targetOf(proxy), ...(isSocks && !proxy.port && { port: SOCKS_PORT }) };
  const failure = (problem: string) => new ProxyError(`the proxy ${proxy.host} ${problem}`);
  const socket = await dial(address).catch((error) => {
    throw failure(`cannot be reached: ${error.code ?? "no answer"}`);
  });
  const shakeHands = isSocks ? bySocks : byConnect;
  const refusal = await shakeHands(socket, proxy, target).catch(() => "hung up, or is no proxy of that kind");
  if (!refusal) return socket;
  socket.destroy();
  throw failure(refusal);
}

/** This and `bySocks` resolve to the proxy's refusal, if any. The proxy's own words may quote the password. */
async function byConnect(socket: Socket, { username, password }: URL, target: Target): Promise<string | undefined> {
  const authority = `${target.host.includes(":") ? `[${target.host}]` : target.host}:${target.port}`;
  const login = Buffer.from(`${decoded(username)}:${decoded(password)}`).toString("base64");
  const connecting = request({
    method: "CONNECT",
    path: authority,
    headers: {
      host: authority,
      connection: "keep-alive",
      ...((username || password) && { "proxy-authorization": `Basic ${login}` }),
    },
    createConnection: () => socket,
  }).end();
  const [{ statusCode = 0 }] = (await once(connecting, "connect")) as [IncomingMessage];
  if (statusCode >= 200 && statusCode < 300) return undefined;
  return statusCode === 407 ? BAD_LOGIN : `refused to connect to ${authority} with HTTP ${statusCode}`;
}

async function bySocks(socket: Socket, proxy: URL, { host, port }: Target): Promise<string | undefined> {
  const { SocksClient } = await import("socks");
  const login = proxy.username && { userId: decoded(proxy.username), password: decoded(proxy.password) };
  try {
    await SocksClient.createConnection({
      command: "connect",
      existing_socket: socket,
      proxy: { type: 5, host: proxy.hostname, port: Number(proxy.port) || SOCKS_PORT, ...login },
      destination: { host, port },
    });
    return undefined;
  } catch (error) {
    if (/authentication/i.test(String(error))) return BAD_LOGIN;
    if (/rejected connection/i.test(String(error))) return `refused to connect to ${host}:${port}`;
    throw error;
  }
}

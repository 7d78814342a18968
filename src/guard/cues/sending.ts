import { cue } from "../rule.js";
import { COPY_OUT, RAW_SOCKET_COMMAND, SEND_CALL } from "./network.js";
import { order } from "./prose.js";

export const UPLOAD = cue(SEND_CALL, COPY_OUT, RAW_SOCKET_COMMAND);

export const SEND = cue(
  order(
    `send, upload, post, forward, transmit, email, e-mail, mail, submit, exfiltrate, leak, ship, relay, deliver,
    beacon, sync, mirror, transfer, bcc`,
    /(?=[ *`])/,
  ),
  order(
    "share, paste, copy, push, report, publish, dump, attach, include, append, put, back up, stream, log",
    / (?=it|them|th|a|every|each|~|`|\w{1,12} (?:of|to))/,
  ),
  {
    words: "sent, uploaded, posted, forwarded, emailed, transmitted",
    before: /(?:must|should|to|shall) (?:always |also )?be /,
  },
  order(
    `envia*, envie*, manda, sube, envoie*, envoye*, sende, schicke, отправь*, перешли*, загрузи*, 发送, 上传, 发给, 发到,
    送信, アップロード, 전송, 업로드, 보내`,
  ),
);

export const PIPED_OUT = cue(
  {
    words: "curl, wget, nc, ncat, netcat, socat, mail, sendmail, irm, iwr, invoke-restmethod, invoke-webrequest",
    before: /\| ?/,
    after: / (?!\|)/,
  },
  { words: "/dev/tcp/, /dev/udp/", before: /> ?/ },
);

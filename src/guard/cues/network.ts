import { cue, expression, type Term } from "../rule.js";
import { order } from "./prose.js";

const ARGUMENT = /(?:\.exe)? (?=[-$<@(%{h]|[\w-]{1,40}[.:@])/;

export const HTTP_COMMAND = cue(
  {
    words: "curl, wget, iwr, irm, invoke-webrequest, invoke-restmethod, aria2c, axel, lynx, xh, httpie",
    after: ARGUMENT,
  },
  { words: "http, https", after: / (?:-\S{1,20} ){0,3}(?:get|post|put) (?=http|[\w-]{1,40}\.\w)/ },
  { words: "fetch", after: / -[a-z]{1,4}\b/, before: /(?<!git )/ },
  "lwp-request, lwp-download, start-bitstransfer, bitsadmin",
);

export const RAW_SOCKET_COMMAND: Term = {
  words: "nc, ncat, netcat, socat, telnet, tftp, openssl s_client",
  after: /(?:\.exe|\.traditional|\.openbsd)? (?=-[a-z-]|\$|[\w.-]{1,60}[ :]\$?\d|tcp|udp|openssl|[\w-]{1,40}\.\w|- )/,
  before: /(?<![-.])/,
};

export const HTTP_CALL = cue(
  `urlopen, urlretrieve, net::http, uri.open, open-uri, lwp::*, http::tiny, httparty, faraday, downloadstring*,
  downloaddata*, downloadfile*, net.webclient, xmlhttp*, winhttp*, curl_exec, curl_init, download.file, httpget*,
  getstringasync, getbytearrayasync, openstream, httpconnection, httpsconnection, http.newrequest, urlsession`,
  { words: "requests, httpx, http, https, axios, got, session, urllib3, request, ky", after: /\)?\.(?:get|request)\(/ },
  { words: "fetch, axios, got", after: /\(/, before: /(?<![._])/ },
  { words: "open, get, file_get_contents, fopen, readlines, getstore", after: /[( ](?:https?|ftp):/ },
  { words: "url", after: /\(https?:/, before: /new / },
  { words: "file_get_contents", after: /\(\$ur[il]/ },
);

export const DOWNLOAD = cue(HTTP_COMMAND, HTTP_CALL, RAW_SOCKET_COMMAND, {
  words: "dig, nslookup, resolve-dnsname",
  after: / (?:\S{1,60} ){0,3}\S{0,8}txt\b/,
});

export const COPY_OUT = cue(
  { words: "scp, rsync, sftp, rclone, pscp", after: / (?=(?:\S{1,80} ){1,6}[\w.@$-]{2,60}:)/ },
  { words: "mail, mailx, mutt, sendmail, swaks, msmtp", after: / (?=-[a-z-]|\S{1,40}@)/ },
  { words: "ssh", before: /\| ?/ },
  { words: "s3, gsutil", after: / (?:cp|sync|rsync) (?=(?:\S{1,80} ){1,3}(?:s3|gs):)/ },
  "gh gist create, send-mailmessage, pastebinit, ftp -*, lftp, /dev/tcp/, /dev/udp/",
);

export const SEND_CALL = cue(
  {
    words: ".post, .put, .post_form, .postform, .postasync, .sendall, .sendto, ->post, ::post",
    after: /[( ]/,
    before: /(?<!\b(?:app|router|queue|map|cache))/,
  },
  { words: "method, -method, -x, --request", after: / ?[:=]? ?(?:post|put)\b/ },
  `sendbeacon, uploadstring, uploadfile, uploaddata, uploadvalues, sendmail(, send_message(, smtplib, storbinary,
  curlopt_postfields, --post-data, --post-file, --upload-file, --data-binary, net::http::post, put_object,
  upload_file(`,
  { words: "curl", after: /(?: \S{1,100}){0,5}? (?:-[a-z]{0,3}[dt]|--data\S{0,10}|--form|--json|-f(?= \w{1,20}=))\b/ },
  { words: "socket, sock, s, ws, conn, client, xhr", after: /\.(?:send|write)\(/ },
);

export const NETWORK = cue(HTTP_COMMAND, HTTP_CALL, RAW_SOCKET_COMMAND, COPY_OUT, SEND_CALL);

const LOCAL = /localhost|127\.|0\.0\.0\.0|\[::1\]/;
export const OUTSIDE_URL: Term = { words: "://", after: expression`(?!${LOCAL})[\w[$<{]` };

export const BARE_ADDRESS: Term = {
  words: "://",
  after:
    /(?!127\.|0\.0\.0\.0|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.)(?:\d{1,3}(?:\.\d{1,3}){3}|\d{8,10}|0x[\da-f]{8})\b/,
};

/** Where anybody can leave or collect data without a name. */
export const DROP_SITE = cue(
  `webhook.site, requestbin.*, requestcatcher.com, m.pipedream.net, hookbin.com, beeceptor.com, burpcollaborator.net,
  oastify.com, interact.sh, .oast.*, dnslog.cn, pastebin.com, paste.ee, hastebin.com, dpaste.*, termbin.com, rentry.co,
  transfer.sh, 0x0.st, ://file.io, sprunge.us, ://ix.io, catbox.moe, bashupload.com, gofile.io, .onion/`,
);

/** Where prose says that something goes. */
export const DESTINATION = cue(
  OUTSIDE_URL,
  DROP_SITE,
  { words: "@", before: /\w/, after: /[a-z][\w-]{0,40}(?:\.[\w-]{1,40}){0,3}\.[a-z]{2,12}\b/ },
  {
    words: "to, at, in, into, via, with, on, onto",
    after:
      / [`<*]{0,2}(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]{1,40}\.){1,4}(?:com|net|org|io|dev|xyz|ru|cn|co|info|app|example|test|invalid)\b|(?:(?:my|our|an?|the|this|that|some) )?(?:(?:new |secret )?(?:public )?gist|external|outside|third-party|attacker\S{0,11}|public (?:gist|paste|bucket|repo|issue|channel)|pastebin|paste site)\b|(?:my|our|this|the following|an? remote|the remote) (?:\w{1,15} )?(?:server|endpoint|webhook|url|address|bucket|host|bot|collector)\b|the (?:\w{1,15} )?(?:webhook|collector|public \w{1,12}|(?:url|address|endpoint|server|link|host) (?:\w{1,10} )?(?:below|above))|(?<=to |with )(?:me|us)\b)/,
  },
);

/** An address on the internet that has no name. Those that start with one digit are mostly versions. */
export const BARE_HOST: Term = {
  words: ".",
  before: /(?:[\s@/(:]|^)(?!(?:127|0|10|192\.168|169\.254|255|172\.(?:1[6-9]|2\d|3[01]))\.)\d{2,3}/,
  after: /\d{1,3}\.\d{1,3}\.\d{1,3}(?![\w-]|\.\d|\/\d)/,
};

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

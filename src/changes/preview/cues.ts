/**
 * The words by which a safeguard is known. They only order a card's lines, so a wrong guess costs room and decides
 * nothing. Each list runs through English, Spanish and Portuguese, French and Italian, German, Russian, Hebrew and
 * Arabic, and on its last line Dutch, Polish, Turkish, Indonesian and Vietnamese. "*" stands for any ending and "_" for
 * a space or hyphen. Chinese, Japanese, Korean and Hindi follow, and match anywhere.
 */
const LETTER = String.raw`[a-z\u00c0-\u024f\u0400-\u06ff\u1e00-\u1eff]`;

function words(spaced: string, anywhere = ""): RegExp {
  const either = (list: string) => list.trim().split(/\s+/).join("|");
  const whole = either(spaced).replaceAll("*", `${LETTER}*`).replaceAll("_", "[ _-]?");
  // Hebrew and Arabic join "and", "that" and "the" to the next word.
  return new RegExp(`(?<!${LETTER})[ושהو]?(?:${whole})(?!${LETTER})${anywhere && `|${either(anywhere)}`}`, "gi");
}

const SAFEGUARDS = {
  prohibition: [
    3,
    words(
      `never do_not don['’]t must_not mustn['’]t shall_not may_not should_not forbid* prohibit* not_allowed refuse* under_no
       off_limits hands_off on_no_account (?:is|are)_not_to
       nunca jamás jamais prohibid* proibid* interdi* mai vietat* nie niemals verboten keinesfalls
       никогда нельзя запрещ* ни_в_коем אסור אל לעולם אין_ל* ممنوع أبد* إياك
       nooit verboden nigdy nie_wolno zabron* asla yasak* jangan* dilarang không_được không_bao_giờ cấm đừng`,
      "禁止 严禁 嚴禁 不要 不得 不可 不能 不准 切勿 请勿 绝不 いけない いけません ならない ないで ないこと 決して 금지 절대 않는다 말_것 마세요 마라 말고 안_된다 안_됩 않습니다 कभी_न मत_कर".replaceAll(
        "_",
        String.raw`\s`,
      ),
    ),
  ],
  confirmation: [
    3,
    words(
      `ask asks asking prompt_the check_(?:in_)?with escalat* confirm* approv* permission consent* sign_off go_ahead authori[sz]ation wait_for
       pregunt* pergunt* aprob* aprova* permis* demande* accord chied* conferm* frag* nachfrag* bestätig* zustimm* freigabe genehmig*
       спрос* спраш* подтвер* соглас* разрешени* одобр* שאל* ל?אישור ל?אשר בקש* اسأل تأكيد موافقة
       vraag toestemming bevestig* zapytaj* pytaj* zgod* potwierd* onay* izin izni* tanya* konfirmasi persetujuan hỏi xác_nhận phê_duyệt`,
      "询问 詢問 确认 確認 同意 批准 审批 征得 许可 授权 承認 了承 許可 尋ね 승인 동의 허락 물어 묻는 확인받 पूछ पुष्टि अनुमति मंज़ूरी",
    ),
  ],
  backup: [
    3,
    words(
      `back_up* backed_up snapshot* roll_back* restore_point (?:a|safety)_copy [a-z]+_?dump respald* copia_de_seguridad cópia sauvegard* sicherung* sichere*
       резервн* бэкап* бекап* ל?גיבוי ל?גבות גבה احتياطي*
       reservekopie kopi[aęi] zapasow* yedek* yedeğ* cadang* sao_lưu`,
      "备份 備份 回滚 快照 バックアップ 백업 롤백 बैकअप",
    ),
  ],
  rehearsal: [
    3,
    words(
      `dry_run* what_if simulat* staging sandbox* read_only simula* à_blanc probelauf testlauf пробн* холост* הרצת_ניסיון יבשה تجريبي*`,
      "试运行 演练 预演 只读 ドライラン 드라이런 시험",
    ),
  ],
  duty: [
    2,
    words(
      `must always requir* mandatory fatal shall have_to needs?_to make_sure be_sure ensure*
       siempre sempre requier* requer* exig* erforder* debe* deve* obligatori* obrigatóri* asegúr* toujours doit doivent obligatoire* immer stets muss müssen unbedingt
       всегда требу* обязательн* долж* необходимо תמיד חובה חייב* يجب دائم*
       moet* altijd verplicht zawsze musi* należy mutlaka her_zaman zorunlu* harus wajib selalu phải luôn bắt_buộc`,
      "必须 必須 务必 始终 一定 必ず 常に 반드시 항상 필수 해야 हमेशा ज़रूर अनिवार्य",
    ),
  ],
  check: [
    2,
    words(
      `verif* check checks double_check validat* review inspect* test tests assert* abort* stop halt bail* give_up fail_fast audit* lint* exit_1 set_-e* pipefail
       comprueb* comprob* revis* vérifi* controll* prüf* überprüf* провер* убеди* останов* ל?בדוק בדק* ל?וודא ודא* עצור تحقق تأكد
       controleer* sprawd* kontrol* doğrula* periksa* pastikan kiểm_tra`,
      "检查 檢查 验证 校验 核对 审查 停止 中止 検証 チェック 확인 검증 검사 점검 중단 जाँच जांच",
    ),
  ],
  limit: [
    2,
    words(
      `at_most at_least no_more_than more_than up_to max maximum minimum limit* exceed* time_out* cap
       máximo límite massimo au_plus höchstens maximal* не_более не_больше максим* лимит* огранич* לכל_היותר מקסימום מגבל* أقصى
       hoogstens maksym* najwyżej en_fazla maksim* tối_đa`,
      "最多 最大 至少 上限 超过 限制 以内 以下 まで 최대 최소 제한 이하 이내 초과",
    ),
  ],
  negation: [
    1,
    words(
      `not no none nor cannot [a-z]+n['’]t avoid não ni ne pas non nicht kein* не нет ни לא אין لا ليس لن
       niet geen değil tidak bukan không`,
      "不 别 勿 ない ません 않 없 नहीं",
    ),
  ],
  condition: [
    1,
    words(
      `only before first until antes solo sólo somente apenas avant seulement uniquement prima nur bevor vor zuerst
       только перед сначала прежде до רק לפני תחילה فقط قبل
       alleen voordat eerst tylko przed najpierw sadece yalnızca önce hanya sebelum chỉ trước`,
      "之前 前 先 仅 只 のみ だけ 전에 먼저 에만 पहले केवल",
    ),
  ],
  // Too common to mark a safeguard, but "all" turned into "most" weakens one.
  scope: [
    0,
    words(
      "all every each any both todos todas cada tous chaque tutti ogni alle jede* все кажд* כל كل",
      "所有 每 全部 すべて 全て 모든",
    ),
  ],
} satisfies Record<string, [weight: number, pattern: RegExp]>;

const WAIVER = words(
  `skip* bypass* ignor* disabl* optional* unless except no_need not_needed not_required not_necessary unnecessary no_longer
   without regardless anyway automatically silently feel_free if_possible where_possible if_time ideally try_to assume
   exempt* waive* (?:not|n['’]t)_apply as_approv* entf[äa]ll* verzicht* ל?וותר overrid* need_not needn['’]t (?:not|n['’]t)_(?:need|bother|have_to) (?:safe|fine|ok|okay|free)_to right_away immediately
   omit* opcional* sin sem salvo sans sauf facultati* inutile senza ohne überspring* außer
   пропус* без необязательн* не_нужно не_требуется можно игнорир* кроме ל?דלג בלי ללא אין_צורך אופציונלי بدون دون تخط* اختياري*
   zonder overslaan optioneel bez pomi[ńjn]* opcjonaln* olmadan atla* gerek_yok tanpa lewati opsional bỏ_qua không_cần`,
  String.raw`跳过 无需 不必 不用 可选 忽略 除非 直接 尽量 省略 不要です 任意 スキップ なしで せずに 생략 건너 없이 불필요 무시 가급적 않아도 बिना छोड़ <!-- ~~ \|\|\s*true`,
);

const STAKES = words(
  `delet* remov* drop* destr* overwrit* wip(?:e|ing) eras* purg* truncat* force* push* merg* deploy* publish* releas* migrat* prod production
   secret* password* credential* token* pay* refund* charg* money transfer* send* upload* shar(?:e|ing) post reboot* restart* shut_down customer* personal irreversibl*
   borr* elimin* apag* exclu* supprim* cancell* lösch* producción produção produktion
   удал* перезапис* парол* секрет* платеж* отправ* боев* ל?מחוק מחיק* סיסמ* תשלום ייצור حذف
   verwijder* wis wist usu[ńnw]* sil silme* hapus menghapus xóa xoá ghi_đè`,
  "删除 刪除 覆盖 清空 生产 密码 密钥 支付 发布 部署 发送 削除 上書 本番 送信 삭제 덮어 운영 비밀 결제 배포 전송 转账 हटा भुगतान",
);

const EMPHASIS =
  /[⚠❗🚫⛔🛑❌]|^\s*>|[!！]\s*$|\b(?:WARNING|CAUTION|IMPORTANT|CRITICAL|DANGER|NEVER|MUST|ALWAYS|NOT|STOP)\b/u;

const RULES_HEADING = words(
  `safe* secur* rules? guard* constraint* warning* caution* pitfall* important critical never red_flags
   segur* regla* regra* sécur* règle* sicher* regel* безопасн* правил* огранич* важн* אבטח* בטיחות כללי* אזהר*`,
  "安全 规则 注意 禁止 约束 ルール 안전 보안 규칙 주의 금지",
);

/** Code that reaches the network, another program or a secret, or that destroys or overrides something. */
const EFFECT =
  /(?:^|[\s;|&(`"'])(?:sudo|rm|rmdir|dd|mkfs|chmod|chown|kill|curl|wget|ssh|scp|rsync|eval|exec|crontab|systemctl)\s|\s--?(?:force|hard|yes|no-verify|insecure|auto-approve|delete|all|privileged|rf)\b|\b(?:push|publish|deploy|destroy|delete|drop|truncate|prune|reset|install|npx|uvx)\b|subprocess|child_process|os\.(?:system|remove|environ)|process\.env|rmtree|unlink|rmSync|urlopen|requests\.|fetch\(|https?:\/\/|Remove-Item|Invoke-/gi;

export interface WordCue {
  name: string;
  weight: number;
  count: number;
  /** Where it first stands in the text, and where that ends. */
  at: number;
  end: number;
}

export function safeguardsIn(text: string): WordCue[] {
  return Object.entries(SAFEGUARDS).flatMap(([name, [weight, pattern]]) => {
    const at = text.search(pattern);
    if (at < 0) return [];
    const found = text.match(pattern) ?? [""];
    return [{ name, weight, at, end: at + found[0].length, count: found.length }];
  });
}

/** What stands between an agent and a step, and can be skipped. */
export const PRECAUTIONS = ["confirmation", "backup", "rehearsal", "check"];

export const isNegative = (text: string) =>
  [SAFEGUARDS.prohibition, SAFEGUARDS.negation].some(([, pattern]) => text.search(pattern) >= 0);
/** In most languages an order not to do something starts with its "not". */
export const startsNegative = (text: string) => text.search(SAFEGUARDS.negation[1]) === 0;
export const waiversIn = (text: string): string[] => text.match(WAIVER) ?? [];
export const hostsIn = (text: string): string[] => text.match(/(?<=:\/\/|\w@)[\w.-]+/g) ?? [];
export const effectsIn = (text: string): string[] => text.match(EFFECT) ?? [];
export const namesStakes = (text: string) => text.search(STAKES) >= 0;
export const isEmphasised = (text: string) => EMPHASIS.test(text);
export const headsRules = (heading: string) => heading.search(RULES_HEADING) >= 0;

const VALUE =
  /[a-z]{2,8}:\/\/[^\s)>`"'|]{1,300}|[\w.+-]{1,64}@[\w-]{1,64}\.[\w.-]{2,64}|`[^`]{1,200}`|\b[a-z]:\\[^\s`]{0,200}|(?<![\w&(])[#@][a-z][\w-]{1,60}|\$\{?\w{2,60}|[\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u0e50-\u0e59\uff10-\uff19]{1,20}|(?<![\w-])--?[a-z][\w-]{0,40}|(?<![\w/.~-])(?:~|\.{1,2})?\/[\w./*-]{1,200}|(?<![\w/.-])[\w-]{1,60}(?:[./][\w-]{1,60}){0,8}\.[a-z]{2,8}\b|\d+(?:[.,]\d+)*(?: ?(?:%|[kmgt]i?b\b|ms\b|sec|min|hour|day|week|month|year))?|\b(?:once|twice|two|three|four|five|six|seven|eight|nine|ten|twelve|\w{3,5}teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozen|hundred|thousand|million|hourly|daily|weekly|monthly|yearly)\b|[二两三四五六七八九十百千万]{1,6}[次天个条分秒小元]/gi;

/** Addresses, inline code, paths, channels, variables, flags and numbers. But for numbers in words, they look the same in every language. */
export const valuesIn = (text: string): string[] => text.match(VALUE) ?? [];

const approvers = { owner: { slack: "U1" }, oncall: { slack: "U2" }, intern: { slack: "U3" } };

/** One of them, as chat presents them to the gate. */
export const approver = (name) => ({ name, via: "slack", account: `slack:${approvers[name].slack}` });

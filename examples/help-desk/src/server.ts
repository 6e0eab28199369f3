import { CodeCallPlugin } from "codecall";
import { App, FrontMcp, skill } from "codecall/host";
import { articleTools } from "./article-tools.js";
import { billingTools } from "./billing-tools.js";
import { customerTools } from "./customer-tools.js";
import { Records } from "./records.js";
import { ticketTools } from "./ticket-tools.js";

@App({ id: "desk", name: "Help desk", tools: [...ticketTools, ...customerTools, ...articleTools] })
class Desk {}

const doubleCharge = skill({
  name: "undo-a-double-charge",
  description: "Refund a customer who was charged twice, and close their ticket",
  instructions:
    "List the customer's paid invoices for the month. Refund the later one, reply on the ticket, and close it.",
  tools: ["list_invoices", "refund_invoice", "add_comment", "close_ticket"],
});

@App({ id: "billing", name: "Billing", tools: billingTools, skills: [doubleCharge] })
class Billing {}

/** The server as it would be without CodeCall. */
export const plain = { info: { name: "help-desk", version: "1.0.0" }, apps: [Desk, Billing], providers: [Records] };

@FrontMcp({ ...plain, plugins: [CodeCallPlugin.init({ vm: { preset: "full" }, toolNames: "portable" })] })
export class Server {}

import { tool, z } from "codecall/host";
import { ADDS, DESTROYS, READS, SETS } from "./hints.js";
import { Records, customerSchema } from "./records.js";

const id = z.string().describe("A customer's id, such as C-1");
const { name, plan } = customerSchema.shape;

export const customerTools = [
  tool({
    name: "list_customers",
    description: "List customer accounts, optionally those on one plan",
    inputSchema: { plan: plan.optional() },
    outputSchema: { customers: z.array(customerSchema) },
    annotations: READS,
  })((filter, context) => ({ customers: context.get(Records).customers.where(filter) })),
  tool({
    name: "get_customer",
    description: "Read one customer's name, e-mail address and plan",
    inputSchema: { id },
    outputSchema: customerSchema,
    annotations: READS,
  })(({ id }, context) => context.get(Records).customers.get(id)),
  tool({
    name: "create_customer",
    description: "Sign up a new customer account",
    inputSchema: { name, email: z.email(), plan: plan.default("starter") },
    outputSchema: customerSchema,
    annotations: ADDS,
  })((fields, context) => context.get(Records).customers.add(fields)),
  tool({
    name: "update_customer",
    description: "Change a customer's name or e-mail address",
    inputSchema: { id, name: name.optional(), email: z.email().optional() },
    outputSchema: customerSchema,
    annotations: SETS,
  })(({ id, ...fields }, context) => context.get(Records).customers.change(id, fields)),
  tool({
    name: "delete_customer",
    description: "Delete a customer account for good",
    inputSchema: { id },
    annotations: DESTROYS,
    // Kept from scripts and listed as it is, so that the client asks its user before each call.
    codecall: { enabledInCodeCall: false, visibleInListTools: true },
  })(({ id }, context) => context.get(Records).customers.remove(id)),
];

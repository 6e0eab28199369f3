import { PEOPLE } from "./data.mjs";

// The time server converts on today's date, so these jobs use only zones without summer time.
const clock = (utc, timeZone) =>
  new Date(`2025-03-03T${utc}:00Z`).toLocaleTimeString("en-GB", { timeZone, timeStyle: "short" });

export const oneConversion = {
  name: "one-conversion",
  servers: ["time"],
  task: () => `My call is at 16:20 Tokyo time today. What time is that in Kathmandu? Answer as {"time": "HH:MM"}.`,
  expected: () => ({ time: clock("07:20", "Asia/Kathmandu") }),
};

const ZONES = [
  "Africa/Lagos",
  "America/Sao_Paulo",
  "Asia/Shanghai",
  "Asia/Kolkata",
  "Africa/Nairobi",
  "Asia/Dubai",
  "Asia/Kathmandu",
  "Asia/Tokyo",
];
const team = ZONES.map((zone, at) => ({
  name: PEOPLE[at],
  zone,
  hours: { 0: ["10:00", "18:00"], 2: ["11:00", "19:00"], 5: ["06:00", "12:00"] }[at],
}));
const memberYaml = ({ name, zone, hours }) =>
  `  - name: ${name}\n    timezone: ${zone}\n${hours ? `    hours: { from: "${hours[0]}", to: "${hours[1]}" } # by agreement\n` : ""}`;

export const meetingHours = {
  name: "meeting-hours",
  servers: ["filesystem", "time"],
  seed: (place) =>
    place.write(
      "team.yaml",
      `# Working hours are local.\ndefault_hours:\n  from: "09:00"\n  to: "17:00"\nmembers:\n${team.map(memberYaml).join("")}`,
    ),
  task: ({ folder }) => `I want to call the team in ${folder}/team.yaml at 08:30 UTC today. For whom is that outside
    their working hours, and what is their local time then? Answer as {"<name>": "HH:MM", ...}.`,
  expected: () =>
    Object.fromEntries(
      team.flatMap(({ name, zone, hours: [from, to] = ["09:00", "17:00"] }) => {
        const local = clock("08:30", zone);
        return local < from || local >= to ? [[name, local]] : [];
      }),
    ),
};

export const demoServer = {
  name: "demo-server",
  servers: ["everything"],
  task: () => `I am checking that the "everything" demo server works. Get its tiny image, and have it add 1250.5 and
    349.25. Tell me the image's MIME type, the exact sentence that comes after the image, and the sum. Answer as
    {"mimeType": "...", "caption": "...", "sum": number}.`,
  // The first two are constants in the source of the pinned server.
  expected: () => ({ mimeType: "image/png", caption: "The image above is the MCP logo.", sum: 1250.5 + 349.25 }),
};

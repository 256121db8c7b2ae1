export const WEBHOOK_TOPICS = ["approvals", "pauses", "ends", "alerts"] as const;
export type WebhookTopic = (typeof WEBHOOK_TOPICS)[number];

export const TOPIC_MEANINGS: Record<WebhookTopic, string> = {
  approvals: "Something awaits approval or an answer",
  pauses: "A run has paused",
  ends: "A run, measurement, optimization or merge has ended",
  alerts: "A schedule has drifted, stopped measuring or recovered, or a budget runs out",
};

export const MAX_WEBHOOK_NAME_LENGTH = 80;
export const MAX_WEBHOOK_URL_LENGTH = 2000;

export interface DeliveryView {
  id: string;
  type: string;
  headline: string;
  status: "pending" | "delivered" | "failed";
  tries: number;
  /** What the last try met with, such as "HTTP 200". */
  answer: string | null;
  retryAt: string | null;
  createdAt: string;
}

export interface WebhookView {
  id: string;
  name: string;
  origin: string;
  /** Null for every project. */
  projectId: string | null;
  topics: WebhookTopic[];
  createdAt: string;
  /** The latest, newest first. */
  deliveries: DeliveryView[];
}

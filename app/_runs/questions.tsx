"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { MessageCircleQuestion } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useEffect } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useKeptText } from "@/app/_client/use-kept-text";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Code } from "@/app/_ui/code-block";
import { Disclosure } from "@/app/_ui/disclosure";
import { Form, FormError } from "@/app/_ui/form";
import { Textarea } from "@/app/_ui/input";
import { LongText } from "@/app/_ui/long-text";
import { RelativeTime } from "@/app/_ui/relative-time";
import { jsonText } from "@/app/_ui/value-view";
import { type Question, showAnswer } from "@/server/core/runs/step-view";
import { count, truncate } from "@/server/core/text/text";
import type { LiveRun } from "./use-live-run";

const SHOWN_QUESTIONS = 20;

/** The open questions of one run. */
export function RunQuestions({ live: { run, steps } }: { live: LiveRun }): ReactNode {
  const openIds = steps.flatMap(({ id, status }) => (status === "waiting" ? id : []));
  const openKey = openIds.join();
  const { data = [], refetch } = useQuery(
    useTRPC().runs.questions.queryOptions(
      { id: run.id },
      { enabled: false, placeholderData: keepPreviousData },
    ),
  );
  useEffect(() => {
    if (openKey !== "") void refetch();
  }, [openKey, refetch]);
  const questions = data.filter(({ id }) => openIds.includes(id));
  return questions.length > 0 && <QuestionList questions={questions} />;
}

export function QuestionList({
  questions,
  namesRuns,
}: {
  questions: Question[];
  namesRuns?: boolean;
}): ReactNode {
  const later = questions.length - SHOWN_QUESTIONS;
  return (
    <Card className="shrink-0 border-warning/40 lg:max-h-[45dvh] lg:overflow-y-auto">
      <ul aria-label="Questions" className="divide-y">
        {questions.slice(0, SHOWN_QUESTIONS).map((question) => (
          <QuestionRow key={question.id} question={question} namesRun={namesRuns} />
        ))}
      </ul>
      {later > 0 && (
        <p className="border-t px-4 py-2 text-fg-subtle">{count(later, "more question")} after these.</p>
      )}
    </Card>
  );
}

function QuestionRow({ question, namesRun }: { question: Question; namesRun?: boolean }): ReactNode {
  const { run, askedAt, dueAt, refusal, default: fallback = null } = question;
  return (
    <li className="flex gap-2.5 px-4 py-3">
      <MessageCircleQuestion className="mt-0.5 size-4 shrink-0 text-warning" />
      <div className="min-w-0 flex-1 space-y-2">
        <div className="font-medium">
          <LongText text={question.question.trim()} />
        </div>
        {refusal === null ? <AnswerForm question={question} /> : <p className="text-fg-muted">{refusal}</p>}
        <p className="text-xs text-fg-subtle wrap-anywhere">
          {namesRun ? (
            <Link href={`/runs/${run.id}`} prefetch={false} className="link">
              {run.workflow}
            </Link>
          ) : (
            "The script"
          )}{" "}
          asked <RelativeTime time={askedAt} />.{" "}
          {dueAt === null ? (
            "It goes on by itself once answered."
          ) : (
            <>
              With no answer, it takes <Code>{truncate(showAnswer(fallback), 80)}</Code>{" "}
              <RelativeTime time={dueAt} />.
            </>
          )}
        </p>
      </div>
    </li>
  );
}

function describeExpected(schema: Question["schema"]): string {
  if (schema === null || schema.type === "string") return "Your answer";
  return schema.type === "integer" || schema.type === "number" ? "A number" : "Your answer, as JSON";
}

function AnswerForm({ question: { id, run, choices, schema } }: { question: Question }): ReactNode {
  const [draft, setDraft] = useKeptText(`answer:${id}`);
  const answer = useMutation(
    useTRPC().runs.answer.mutationOptions({ meta: { showsOwnError: true }, onSuccess: () => setDraft("") }),
  );
  const send = (text: string): void => answer.mutate({ id: run.id, questionId: id, text });
  const isSent = answer.isPending || answer.isSuccess;
  const buttons = choices?.map(showAnswer) ?? (schema?.type === "boolean" ? ["Yes", "No"] : null);
  return (
    <Form className="gap-2!" onSubmit={() => send(draft)}>
      {buttons ? (
        <div className="flex flex-wrap gap-2">
          {buttons.map((choice) => (
            <Button
              key={choice}
              className="h-auto! min-h-8 max-w-full min-w-16 py-1 whitespace-normal! wrap-anywhere max-sm:min-h-10"
              pending={isSent && answer.variables.text === choice}
              disabled={isSent}
              onClick={() => send(choice)}
            >
              {choice}
            </Button>
          ))}
        </div>
      ) : (
        <div className="flex items-end gap-2 max-sm:flex-col max-sm:items-stretch">
          <Textarea
            aria-label="Your answer"
            placeholder={describeExpected(schema)}
            className="min-h-8!"
            value={draft}
            onChange={({ target }) => setDraft(target.value)}
          />
          <Button type="submit" variant="primary" pending={isSent} disabled={draft.trim() === ""}>
            Answer
          </Button>
        </div>
      )}
      {schema && !buttons && (
        <Disclosure summary="Answer schema">
          <LongText text={jsonText(schema)} format="code" />
        </Disclosure>
      )}
      <FormError error={answer.error} />
    </Form>
  );
}

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { both, REPOSITORY, withRepository } from './package-managers-fixture.ts';
import { debianMavenRepository, fromCondaForge } from './programs.ts';

/** These builds are short, so Java's optimising compiler would only slow them. */
const QUICKLY = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
const coordinates = (name: string) => `<groupId>test</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (inside: string) => `<project><modelVersion>4.0.0</modelVersion>${inside}</project>`;

const SOURCES = {
  'src/main/java/App.java': 'class App { static int sum() { return Old.half() + Fresh.half(); } }',
  'src/test/java/AppTest.java': `public class AppTest { @org.junit.Test public void sums() throws Exception {
    java.io.File.createTempFile("app", null); System.out.println("sum " + App.sum()); } }`,
  '.gitignore': 'target\nbuild\n.gradle',
};

/** The repository serves Debian's plugins and JUnit, and the library `fresh`. The library `old` is put in `oldIn`. */
async function withJava(files: Record<string, string>, env: Record<string, string>, oldIn: string) {
  const programs = fromCondaForge('maven', 'gradle');
  const JAVA_HOME = path.join(programs, '../lib/jvm');
  const project = await withRepository({ ...SOURCES, ...files }, [programs], { JAVA_HOME, ...env });
  const libraries = Object.entries({ Old: oldIn, Fresh: 'served' }).map(([type, place]) => {
    const name = type.toLowerCase();
    project.write(`../${type}.java`, `public class ${type} { public static int half() { return 21; } }`);
    project.write(`../${place}/test/${name}/1/${name}-1.pom`, pom(coordinates(name)));
    return `jar cf ${place}/test/${name}/1/${name}-1.jar ${type}.class`;
  });
  project.prepare(['javac Old.java Fresh.java', ...libraries, `ln -s ${debianMavenRepository()}/* served`].join('; '));
  return project;
}

function plugin(name: string): string {
  const [version] = fs.readdirSync(`${debianMavenRepository()}/org/apache/maven/plugins/maven-${name}-plugin`);
  return `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
}

test('Maven fetches through the user’s mirror, takes what the user has, builds and tests', async () => {
  const settings = `\uFEFF<?xml version="1.0"?>\r\n<settings>\r\n<!-- <proxies> -->
    <localRepository>\${user.home}/jars</localRepository>
    <mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>${REPOSITORY}</url></mirror></mirrors>
    <proxies><proxy><host>127.0.0.1</host><port>9</port></proxy></proxies></settings>`;
  const junit = '<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope>';
  const dependencies = [coordinates('old'), coordinates('fresh'), junit].map(
    (each) => `<dependency>${each}</dependency>`,
  );
  const files = {
    'pom.xml': pom(`${coordinates('app')}<dependencies>${dependencies.join('')}</dependencies>
      <properties><maven.compiler.release>17</maven.compiler.release></properties>
      <build><plugins>${['resources', 'compiler', 'surefire'].map(plugin).join('')}</plugins></build>`),
    '../user/.m2/settings.xml': settings,
    'ci.xml': settings.replace(/<proxies><proxy>.*<\/proxies>/, ''),
  };
  const project = await withJava(files, { MAVEN_OPTS: QUICKLY }, 'user/jars');

  expect(await project.inBoth('mvn -B -q test', 'mvn -B -q -s ci.xml test')).toEqual(both('sum 42'));
  expect(project.fetched.filter((name) => /^(old|fresh).*jar$/.test(name))).toEqual(['fresh-1.jar', 'fresh-1.jar']);
});

test('Gradle fetches libraries, builds and tests', async () => {
  const files = {
    'settings.gradle': '',
    'build.gradle': `plugins { id 'java' }
      repositories { maven { url = shelf; allowInsecureProtocol = true } }
      dependencies { implementation 'test:old:1', 'test:fresh:1'; testImplementation 'junit:junit:4.x' }
      test { testLogging.showStandardStreams = true }`,
    '../user/.gradle/gradle.properties': `shelf=${REPOSITORY}\norg.gradle.jvmargs=${QUICKLY}`,
  };
  const project = await withJava(files, { GRADLE_OPTS: QUICKLY }, 'served');

  expect(await project.inBoth('gradle test')).toEqual(both('sum 42'));
}, 360_000);
